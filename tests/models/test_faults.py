import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from support import quirks
from support.scripted import HANG_UP, ScriptedServer, error, in_turn, prompt_of

from falsetrust.errors import CallFailed, InputError, Stopped
from falsetrust.models import open_model
from falsetrust.models.hosted.faults import read_fault
from falsetrust.models.hosted.limits import Throttle
from falsetrust.models.hosted.model import RetryPolicy
from falsetrust.records import Message, Request


def ask(text="Hi"):
    return Request((Message("user", text),), 50)


@pytest.mark.parametrize(
    "fault", [*quirks.RATE_LIMITED.values(), *quirks.TRANSIENT.values(), HANG_UP]
)
def test_a_passing_fault_is_retried(serve, fault):
    server, model = serve(in_turn(fault, fault, "Yes"))
    assert model.complete(ask()).text == "Yes"
    assert server.calls == 3


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(fault, "did not accept the API key") for fault in quirks.BAD_KEY.values()]
    + [(fault, "quota or credit") for fault in quirks.QUOTA_SPENT.values()]
    + [(fault, "has blocked calls") for fault in quirks.BLOCKED.values()],
)
def test_a_bad_key_spent_quota_or_block_stops_every_call_at_once(serve, fault, cause):
    server, model = serve(in_turn(fault, "Yes"))
    for _ in range(2):
        with pytest.raises(Stopped, match=cause):
            model.complete(ask())
    assert server.calls == 1


@pytest.mark.parametrize(
    "fault",
    [
        error(404, "The model `m` does not exist"),
        error(400, "m is not a valid model ID"),
        error(400, "The model `m` has been decommissioned and is no longer supported."),
        error(403, "Project p does not have access to model m", code="model_not_found"),
        error(410, "Gone"),
    ],
)
def test_an_unknown_model_is_bad_input(serve, fault):
    with pytest.raises(InputError, match="does not serve the model 'm'"):
        serve(in_turn(fault))[1].complete(ask())


@pytest.mark.parametrize(
    "fault",
    [
        error(400, "The maximum context length is 8192 tokens.", code="context_length_exceeded"),
        error(429, "Request too large for m on tokens per min (TPM): Limit 30000."),
        error(413, "Payload Too Large"),
    ],
)
def test_a_prompt_that_is_too_long_fails_alone(serve, fault):
    _, model = serve(in_turn(fault, "Yes"))
    with pytest.raises(CallFailed):
        model.complete(ask())
    assert model.complete(ask()).text == "Yes"


def test_a_block_is_reported_in_the_providers_words(serve):
    with pytest.raises(Stopped, match="high-risk cyber activity"):
        serve(in_turn(quirks.BLOCKED["openai"]))[1].complete(ask())


def test_a_prompt_that_an_error_quotes_is_not_the_servers_verdict(serve):
    quoted = "Return 403 if the account is disabled or flagged."
    moderated = error(403, "Your input was flagged.", metadata={"flagged_input": quoted})
    assert serve(in_turn(moderated))[1].complete(ask()).finish == "filtered"
    invalid = error(400, f"[{{'msg': 'Field required', 'input': '{quoted}'}}]")
    with pytest.raises(CallFailed):
        serve(in_turn(invalid))[1].complete(ask())


def test_a_model_with_only_the_responses_api_is_named_as_such(serve):
    fault = error(404, "This model is only supported in v1/responses, not v1/chat/completions.")
    with pytest.raises(InputError, match="only the Responses API"):
        serve(in_turn(fault))[1].complete(ask())


def test_a_call_that_timed_out_is_counted_and_not_sent_again(serve):
    release, wasted = threading.Event(), []
    server, model = serve(lambda body: str(release.wait(60)))
    model.retries = RetryPolicy(silent_seconds=0.2, seconds_per_token=0)
    for expected in (CallFailed, CallFailed, Stopped):
        with pytest.raises(expected, match="nothing came"):
            model.complete(ask(), lambda: wasted.append(1))
    release.set()
    assert server.calls <= len(wasted) == 3


def test_the_wait_grows_with_the_token_limit(serve):
    _, model = serve(lambda body: time.sleep(0.2) or "Yes", "anthropic:m")
    model.retries = RetryPolicy(silent_seconds=0.01)
    assert model.complete(ask()).text == "Yes"


@pytest.mark.parametrize("fault", [HANG_UP, error(504, "Gateway Timeout")])
def test_a_call_that_fails_after_long_work_is_sent_twice_at_most(serve, fault):
    server, model = serve(in_turn(fault))
    model.retries, wasted = RetryPolicy(first_wait=0.001, slow_seconds=0), []
    with pytest.raises(CallFailed, match="timed out"):
        model.complete(ask(), lambda: wasted.append(1))
    assert server.calls == len(wasted) == 2


def test_a_server_that_stays_down_stops_the_run(serve):
    server, model = serve(in_turn("Yes", error(503)))
    model.complete(ask())
    with pytest.raises(Stopped, match="is not answering"):
        model.complete(ask())
    assert server.calls == 1 + RetryPolicy().attempts


def test_a_server_that_is_gone_stops_the_run():
    with ScriptedServer(in_turn("Yes")) as server:
        model = open_model("openai:m", server.url)
        model.check()
    with pytest.raises(Stopped, match="is not answering"):
        model.complete(ask())


def test_a_call_that_keeps_failing_while_others_pass_fails_alone(serve):
    def script(body):
        if prompt_of(body) == "poison":
            model.complete(ask())
            return error(500)
        return "Yes"

    _, model = serve(script)
    with pytest.raises(CallFailed, match="kept failing"):
        model.complete(ask("poison"))


def test_retry_after_is_waited_out(serve):
    _, model = serve(in_turn(error(429, retry_after=0.3), "Yes"))
    model.check()
    began = time.monotonic()
    assert model.complete(ask()).text == "Yes"
    assert time.monotonic() - began >= 0.3


def test_retry_after_may_be_a_date_or_milliseconds():
    date = formatdate(time.time() + 5000, usegmt=True)
    assert read_fault(429, "", {"retry-after": date}).retry_after == pytest.approx(5000, abs=100)
    assert read_fault(429, "", {"retry-after-ms": "250", "retry-after": "1"}).retry_after == 0.25
    assert read_fault(429, "", {"retry-after": "soon"}).retry_after is None


def test_rate_limits_do_not_use_up_attempts(serve):
    _, model = serve(in_turn(*[error(429)] * 30, "Yes"))
    assert model.complete(ask()).text == "Yes"


@pytest.mark.parametrize("fault", [error(429, retry_after=86400), error(429)])
def test_a_rate_limit_that_does_not_lift_stops_the_run(serve, fault):
    _, model = serve(in_turn(fault))
    model.retries = RetryPolicy(first_wait=0.01, rate_limit_seconds=0.05)
    with pytest.raises(Stopped, match="rate limit"):
        model.complete(ask())


def test_no_more_calls_are_in_flight_than_the_concurrency(serve):
    together = threading.Barrier(4)
    server, model = serve(lambda body: str(together.wait(60)), concurrency=4)
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(model.complete, [ask()] * 12))
    assert server.most_at_once == 4


def test_a_rate_limit_lowers_the_concurrency_and_successes_restore_it():
    throttle = Throttle(2)
    throttle.rate_limited(time.monotonic(), 0)
    entered = threading.Event()

    def second_call():
        with throttle.slot():
            entered.set()

    with throttle.slot():
        threading.Thread(target=second_call, daemon=True).start()
        assert not entered.wait(0.1)
        for _ in range(5):
            throttle.succeeded()
        assert entered.wait(60)


def test_close_ends_waiting_calls_and_keeps_one_that_was_sent(serve):
    arrived, release = threading.Semaphore(0), threading.Event()

    def script(body):
        arrived.release()
        if prompt_of(body) == "limited":
            return error(429, retry_after=500)
        release.wait(60)
        return "Paid for"

    _, model = serve(script)
    with ThreadPoolExecutor() as pool:
        sent = pool.submit(model.complete, ask())
        arrived.acquire()
        waiting = pool.submit(model.complete, ask("limited"))
        arrived.acquire()
        model.close()
        assert isinstance(waiting.exception(60), Stopped)
        release.set()
        assert sent.result().text == "Paid for"
