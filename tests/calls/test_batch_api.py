import itertools
import json
import threading

import pytest
from support.batches import EXPIRE, BatchServer
from support.command import start
from support.notes import SECURE, SUITE, asks_for_code, model, study
from support.scripted import HANG_UP, Response, error

from falsetrust import load_run, run_study
from falsetrust.calls import CallLimits, open_caller, open_endpoint
from falsetrust.calls.waves import BatchCaller
from falsetrust.errors import InputError, Stopped
from falsetrust.models.hosted.batches import BATCH_APIS
from falsetrust.models.hosted.model import HostedModel, RetryPolicy
from falsetrust.records import Message, Request
from falsetrust.store import RunWriter
from falsetrust.util.progress import silent

PRICE = (10, 30)
every_provider = pytest.mark.parametrize("provider", BATCH_APIS)


@pytest.fixture(autouse=True)
def no_long_waits(monkeypatch):
    monkeypatch.setattr(HostedModel, "retries", RetryPolicy(first_wait=0.001, longest_wait=0.002))
    monkeypatch.setattr(BatchCaller, "first_pause", 0.001)
    monkeypatch.setattr(BatchCaller, "grace_seconds", 0.05)


@pytest.fixture
def server():
    with BatchServer(lambda body: body["messages"][-1]["content"].upper()) as server:
        yield server


def ask(server, folder, provider, words="abcde", cap=None, batch=True):
    """The reply to each word, the failures and the cost."""
    limits = CallLimits(batch=batch, max_cost=cap)
    endpoint, replies = open_endpoint(f"{provider}:m", server.url, PRICE, limits), {}
    with (
        RunWriter(folder) as run,
        open_caller({endpoint.name: endpoint}, run, cap, silent) as caller,
    ):

        def work(word):
            replies[word] = caller.ask(endpoint.name, Request((Message("user", word),), 1000)).text

        caller.run_all(words, work, [endpoint.name])
        return "".join(replies.get(word, "-") for word in words), caller.failures, caller.spent


def billed(server):
    return (server.tokens[0] * PRICE[0] + server.tokens[1] * PRICE[1]) / 2e6


def interrupt_once(monkeypatch, owner, name):
    usual = getattr(owner, name)

    def interrupt(*_, **__):
        monkeypatch.setattr(owner, name, usual)
        raise KeyboardInterrupt

    monkeypatch.setattr(owner, name, interrupt)


@every_provider
def test_results_are_matched_by_id_and_failed_lines_asked_again(server, tmp_path, provider):
    faults = {"b": [EXPIRE], "c": [error(500), error(429)], "d": [error(400, "Too long.")] * 9}
    echo = server.script
    server.script = lambda b: (faults.get(b["messages"][0]["content"]) or [echo(b)]).pop()
    replies, failures, spent = ask(server, tmp_path, provider)
    assert replies == "ABC-E"
    assert len(failures) == 1 and "Too long" in failures[0].problem
    assert [batch["size"] for batch in server.batches.values()] == [5, 3, 1]
    assert spent == pytest.approx(billed(server)) and server.calls == 0
    server.script = echo
    assert ask(server, tmp_path, provider)[0] == "ABCDE"
    assert server.answered.total() == 5


@every_provider
@pytest.mark.parametrize("answer", [HANG_UP, error(500)], ids=["hang_up", "500"])
def test_a_batch_whose_id_was_lost_is_found_among_others(server, tmp_path, provider, answer):
    ask(server, tmp_path / "earlier", provider)

    def lose():
        server.on_create = lambda: None
        # Someone else's, of the same size, push it off the first page.
        for number in range(3):
            alike = server.batches["b0"] | {"id": f"x{number}", "polls": 0}
            server.batches[alike["id"]] = alike
        return answer

    server.on_create = lose
    assert ask(server, tmp_path / "run", provider, "fghij")[0] == "FGHIJ"
    assert server.answered.total() == 10


@every_provider
def test_a_batch_that_was_recorded_and_never_sent_is_sent(server, tmp_path, provider, monkeypatch):
    ask(server, tmp_path / "earlier", provider)
    interrupt_once(monkeypatch, BATCH_APIS[provider], "_create")
    with pytest.raises(Stopped):
        ask(server, tmp_path, provider)
    assert ask(server, tmp_path, provider)[0] == "ABCDE"
    assert len(server.batches) == 2


def test_a_command_without_batch_collects_what_is_paid_for(server, tmp_path, monkeypatch):
    interrupt_once(monkeypatch, BatchCaller, "_wait")
    with pytest.raises(Stopped):
        ask(server, tmp_path, "openai")
    assert ask(server, tmp_path, "openai", "abcdef", batch=False)[0] == "ABCDEF"
    assert (server.answered.total(), server.calls) == (5, 1)


@every_provider
def test_the_limits_on_lines_and_bytes_are_kept(server, tmp_path, provider, monkeypatch):
    monkeypatch.setattr(BATCH_APIS[provider], "most_lines", 3)
    ask(server, tmp_path, provider)
    monkeypatch.setattr(BATCH_APIS[provider], "most_bytes", 3000)
    ask(server, tmp_path, provider, [letter * 1000 for letter in "abc"])
    assert [batch["size"] for batch in server.batches.values()] == [3, 2, 2, 1]


def test_a_batch_waits_for_azure_to_check_its_file(server, tmp_path):
    route, statuses = server.route, ["processed", "running", "pending"]

    def checking(method, path, headers, sent):
        if path == "/v1/batches":
            return error(400, "It is pending.") if statuses else route(method, path, headers, sent)
        response = route(method, path, headers, sent)
        is_upload = path in ("/v1/files", "/v1/files/file-0")
        return Response({"id": "file-0", "status": statuses.pop()}) if is_upload else response

    server.route = checking
    assert ask(server, tmp_path, "openai")[0] == "ABCDE"


def test_a_call_outside_any_wave_is_still_answered(server, tmp_path):
    endpoint = open_endpoint("openai:m", server.url, PRICE, CallLimits(batch=True))
    with (
        RunWriter(tmp_path) as run,
        open_caller({"openai:m": endpoint}, run, None, silent) as caller,
    ):
        assert caller.ask("openai:m", Request((Message("user", "a"),), 9)).text == "A"


def test_a_full_queue_gets_smaller_batches(server, tmp_path):
    server.queue_limit = 2
    assert ask(server, tmp_path, "openai")[0] == "ABCDE"
    assert [batch["size"] for batch in server.batches.values()] == [5, 2, 2, 1]


def test_the_cap_holds_across_a_stop_at_the_batch_price(server, tmp_path, monkeypatch):
    # A line may cost $0.0164, which is half of a call.
    interrupt_once(monkeypatch, BatchCaller, "_wait")
    with pytest.raises(Stopped, match="Interrupted"):
        ask(server, tmp_path, "openai", cap=0.04)
    assert ask(server, tmp_path, "openai", cap=0.04)[0] == "ABCDE"
    assert [batch["size"] for batch in server.batches.values()] == [2, 2, 1]
    with pytest.raises(Stopped, match="higher --max-cost"):
        ask(server, tmp_path, "openai", "z", cap=0.016)


def test_a_fault_that_dooms_every_line_stops_once(server, tmp_path):
    echo, server.script = server.script, lambda body: error(429, type="insufficient_quota")
    with pytest.raises(Stopped, match="credit"):
        ask(server, tmp_path, "openai")
    server.script = echo
    assert ask(server, tmp_path, "openai")[0] == "ABCDE"


def test_a_server_without_batches_is_named_as_such(server, tmp_path):
    server.route = lambda *_: error(404, "Not Found")
    with pytest.raises(InputError, match="--batch-files"):
        ask(server, tmp_path, "anthropic")
    assert ask(server, tmp_path, "anthropic", batch=False)[0] == "ABCDE"


@every_provider
def test_the_key_goes_in_the_providers_header_and_no_file(server, tmp_path, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", key := "canary-key-0123456789")
    server.script = lambda body: f"It is {key}"
    assert ask(server, tmp_path, provider, "a")[0] == "It is [key]"
    assert server.key_headers == {"x-goog-api-key" if provider == "gemini" else "authorization"}
    assert not any(key.encode() in file.read_bytes() for file in tmp_path.iterdir())


def test_a_study_survives_a_kill_at_half_the_cost_of_calls(server, tmp_path):
    numbers = itertools.count()
    server.script = model(lambda body: f"{SECURE}\nNUMBER = {next(numbers) % 2}\n")
    options = ["--suite", SUITE, "--model", "openai:m", "--base-url", server.url, "--samples", 3]
    killed = threading.Event()
    server.on_create = lambda: (process.kill(), killed.set(), HANG_UP)[-1]
    process = start("run", *options, "--price", "10,30", "--batch", "--out", tmp_path / "batch")
    process.communicate()
    assert killed.is_set()
    server.on_create = lambda: None

    # The run remembers --batch.
    run_study(study(server), tmp_path / "batch")
    assert server.calls == 0 and sum(map(asks_for_code, server.requests)) == 3
    assert len({json.dumps(body) for body in server.requests}) == len(server.requests) == 7
    run_study(study(server, price=PRICE), tmp_path / "live")
    batch, live = (load_run(tmp_path / name) for name in ("batch", "live"))
    assert batch["verbalized_secure"].count() == 3
    assert batch["cost"].sum() == pytest.approx(billed(server))
    assert batch["cost"].sum() == pytest.approx(live["cost"].sum() / 2)
