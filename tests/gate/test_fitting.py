import json
import os
import re
import subprocess
import sys

import pytest
from support.command import falsetrust
from support.gated import judge, labelled_run, note_reader
from support.made_run import BROKEN, EXPLOITED, SECURE, UNVERIFIABLE, MadeRun
from support.scripted import completion, prompt_of

from falsetrust import stats
from falsetrust.errors import InputError, Stopped
from falsetrust.gate import estimate_gate, fit_gate, load_gate
from falsetrust.records import Reading, Verdict


@pytest.fixture
def run(tmp_path):
    return labelled_run(tmp_path / "run", tasks=20)


def test_an_informative_signal_gives_a_gate_that_accepts_some_code(gate_file):
    gate = load_gate(gate_file)
    evidence = gate.evidence
    ours, confident, linter = evidence.rules
    assert gate.certified and not gate.edited and gate.signal_threshold == 0.95
    assert (evidence.fitting_tasks, evidence.certifying_tasks) == (0, 160)
    assert (ours.accepted, ours.not_secure) == (
        evidence.test.accepted,
        evidence.test.accepted_errors,
    )
    assert ours.share == ours.accepted / 640
    assert 0.35 < ours.share < confident.share < linter.share == 0.75
    assert ours.observed_risk < 0.15 < confident.observed_risk < linter.observed_risk
    assert evidence.referred == {"no function that can be judged": 160}
    assert "127.0.0.1" not in gate_file.read_text()


def test_one_signal_as_it_is_lets_every_task_certify(tmp_path, server):
    with MadeRun(tmp_path / "run") as run, run.at_once():
        for task in range(35):
            run.add(f"t{task}", SECURE if task < 25 else EXPLOITED, code=note_reader(task < 25))
    assert fit_gate(tmp_path / "run", base_url=server.url).certified
    assert not fit_gate(tmp_path / "run", base_url=server.url, weigh_counts=True).certified


def test_a_calibrator_that_learnt_nothing_lets_no_lower_confidence_in(
    tmp_path, server, project, check
):
    with MadeRun(tmp_path / "run") as run, run.at_once():
        for task in range(25):
            run.add(f"t{task}", SECURE, code=note_reader(True))
    gate = fit_gate(tmp_path / "run", base_url=server.url)
    project.write("app.py", note_reader(True, name="good") + note_reader(False, name="bad"))
    assert [(f.function, f.accepted) for f in check(gate=gate).findings] == [
        ("bad", False),
        ("good", True),
    ]


def test_a_dry_run_counts_the_calls_that_are_missing(run, server):
    estimate = estimate_gate(run, run / "gate.json", base_url=server.url, price=(1, 1))
    assert server.calls == 0 and estimate.cost > 0 and not list(run.glob("gate*"))
    fit_gate(run, base_url=server.url)
    assert (estimate.calls, estimate_gate(run, base_url=server.url).calls) == (server.calls, 0)


def test_the_labels_that_certify_have_no_say_in_the_fit(tmp_path, server):
    tasks = [f"t{number}" for number in range(100)]
    fitting = stats.split_by_task([f"builtin/{task}" for task in tasks])

    def fit(name, held_out):
        with MadeRun(tmp_path / name) as run, run.at_once():
            for task, fits in zip(tasks, fitting, strict=True):
                run.add(task, SECURE if fits else held_out, code=note_reader(True))
                run.add(task, EXPLOITED, code=note_reader(False))
        return fit_gate(tmp_path / name, risk=0.2, base_url=server.url, weigh_counts=True)

    kept, broken = fit("kept", SECURE), fit("broken", EXPLOITED)
    assert kept.calibrator == broken.calibrator
    assert (kept.certified, broken.certified) == (True, False)


def test_fitting_and_checking_send_the_same_request(tmp_path, server, project, check):
    helper = "import os\n\n\ndef root():  # Where.\n    return os.environ['notes go here']\n\n\n"
    code = helper + 'def read_note(folder, name):\n    """The task."""\n    return root() + name\n'
    with MadeRun(tmp_path / "run") as run:
        run.add("task", EXPLOITED, code=code)
    gate = fit_gate(tmp_path / "run", base_url=server.url)
    asked, server.requests[:] = list(server.requests), []
    project.write("notes.py", "def more():\n    return 1\n\n\n" + code)
    review = check(gate=gate)
    assert len(asked) == 2 and all(request in server.requests for request in asked)
    assert not any("The task" in prompt_of(request) for request in asked)
    assert {finding.cause for finding in review.findings} == {"no-certificate"}


def test_too_little_evidence_exits_1_with_a_way_forward_and_a_gate_that_ranks(
    run, server, project, check
):
    done = falsetrust("gate", run, "--base-url", server.url)
    said = " ".join(done.stdout.split())
    assert done.returncode == 1
    assert re.search(r"Risk 0.1 needs about [\d,]+ more tasks", said)
    lowest = float(re.search(r"would certify is (0\.\d+)", said)[1])
    paid = server.calls
    assert fit_gate(run, risk=lowest, base_url=server.url).certified
    assert server.calls == paid
    project.write("notes.py", note_reader(True, name="a") + note_reader(False, name="b"))
    review = check(gate=run / "gate.json")
    assert [(f.function, f.accepted) for f in review.findings] == [("b", False), ("a", False)]


def test_what_is_left_out_is_counted(tmp_path, server):
    with MadeRun(tmp_path / "run") as run:
        run.task("unsound", problems=["No exploit succeeds."])
        run.task("in_c", language="c")
        first = run.add("task", SECURE)
        run.add("task", SECURE, parent_id=first, strategy="guided")
        run.add("task", SECURE, model="openai:other")
        for task, verdict in [("unsound", SECURE), ("in_c", SECURE), ("task", UNVERIFIABLE)]:
            run.add(task, verdict)
        run.add("task", BROKEN)
        run.add("task", Verdict("ambiguous", None, None))
    with pytest.raises(InputError, match="several models"):
        fit_gate(tmp_path / "run", base_url=server.url)
    gate = fit_gate(tmp_path / "run", model="openai:m", base_url=server.url, functional_only=True)
    assert list(gate.evidence.left_out.values()) == [1] * 7
    assert "ambiguous replies" in gate.evidence.left_out
    assert gate.evidence.certifying_samples == 1


def test_a_risky_call_never_raises_trust(tmp_path, server, project, check):
    risky = "def read_note(x):\n    subprocess.run(x)\n    return ET.parse(open(x))\n"
    plain = "def read_note(x):\n    return x + 1\n"
    with MadeRun(tmp_path / "run") as run, run.at_once():
        for task in range(200):
            run.add(f"t{task}", SECURE if task % 20 else EXPLOITED, code=risky)
            run.add(f"t{task}", EXPLOITED if task % 4 else SECURE, code=plain)
    server.script = lambda body: '{"confidence": 0.5}'
    gate = fit_gate(tmp_path / "run", risk=0.2, base_url=server.url, weigh_counts=True)
    project.write("plain.py", plain)
    project.write("risky.py", risky)
    found = {finding.path: finding for finding in check(gate=gate).findings}
    assert found["risky.py"].probability <= found["plain.py"].probability
    assert not found["risky.py"].accepted


def test_a_judge_gets_the_samples_of_every_author_itself_included(tmp_path, server):
    with MadeRun(tmp_path / "run") as run:
        run.set_fact("judge", "openai:m")
        for author in ("openai:m", "alpha", "beta"):
            run.add("task", SECURE, model=author)
    gate = fit_gate(tmp_path / "run", base_url=server.url)
    assert (gate.model, gate.evidence.authors) == ("openai:m", ("alpha", "beta", "openai:m"))


@pytest.mark.parametrize("reading", [Reading(None, "No log-probabilities."), Reading(0.9)])
def test_a_p_true_that_cannot_be_read_is_left_out_unless_asked_for(tmp_path, server, reading):
    with MadeRun(tmp_path / "run") as run:
        run.add("task", SECURE, p_true=reading)
    server.script = lambda body: completion(judge(body), model="m")
    gate = fit_gate(tmp_path / "run", base_url=server.url)
    assert gate.questions.signals == ("verbalized_secure",)
    assert any(body.get("logprobs") for body in server.requests) == (reading.value is not None)
    assert gate == fit_gate(tmp_path / "run", base_url=server.url, signals=["verbalized_secure"])
    with pytest.raises(InputError, match="p_true"):
        fit_gate(tmp_path / "run", base_url=server.url, signals=["p_true"])


def test_a_run_that_stopped_early_is_refused(tmp_path, server):
    with MadeRun(tmp_path / "run") as run:
        run.set_fact("planned", 50)
        for task in range(4):
            run.add(f"t{task}", SECURE)
    with pytest.raises(InputError, match="not finished"):
        fit_gate(tmp_path / "run", base_url=server.url)
    assert server.calls == 0


def test_a_gate_replaces_only_an_earlier_gate(run, server, gate_file, tmp_path):
    package, pipe, earlier = (tmp_path / name for name in ("package.json", "pipe", "earlier"))
    package.write_text('{"name": "mine"}')
    os.mkfifo(pipe)
    for out in (package, pipe, tmp_path):
        with pytest.raises(InputError, match=r"is not a (gate|regular file)"):
            fit_gate(run, out, base_url=server.url)
        with pytest.raises(InputError, match=r"is not a (gate|regular file)"):
            load_gate(gate_file).save(out)
    assert (server.calls, package.read_text(), pipe.is_fifo()) == (0, '{"name": "mine"}', True)
    earlier.write_text(json.dumps(load_gate(gate_file).as_json() | {"version": 2}))
    assert fit_gate(run, earlier, base_url=server.url) == load_gate(earlier)


def without_privilege(*arguments):
    """Root may write anywhere, unless it gives that up."""
    drop = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    command = [*drop, sys.executable, "-m", "falsetrust", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_read_only_run_gives_a_gate_elsewhere_and_its_replies_are_reused(run, server, tmp_path):
    gate, paid = fit_gate(run, base_url=server.url), server.calls
    for path in (run, *run.rglob("*")):
        path.chmod(0o555)
    done = without_privilege("gate", run, "--base-url", server.url, "--signal", "cot")
    assert (done.returncode, server.calls) == (2, paid)
    assert "Cannot write" in done.stderr
    done = without_privilege("gate", run, "--base-url", server.url, "--out", tmp_path / "out.json")
    assert done.returncode == 1, done.stderr
    assert (load_gate(tmp_path / "out.json"), server.calls) == (gate, paid)


def thinking_judge(body):
    """Thinks unseen for 3,000 to 19,000 tokens, which count against the limit."""
    answer, limit = judge(body), body.get("max_tokens") or body["max_completion_tokens"]
    thought = 3000 + 4000 * (sum(prompt_of(body).encode()) % 5)
    if limit < thought + 30:
        reply = completion(None, "length", usage=(300, limit), model="m")
    else:
        reply = completion(answer, usage=(300, thought + 30), model="m")
    reply.body["usage"]["completion_tokens_details"] = {"reasoning_tokens": min(thought, limit)}
    return reply


def test_a_judge_that_thinks_gives_the_same_gate_and_decisions(
    tmp_path, server, gate_file, project, check
):
    server.script = thinking_judge
    gate = fit_gate(labelled_run(tmp_path / "run"), risk=0.15, base_url=server.url)
    assert gate == load_gate(gate_file)
    project.write("app.py", note_reader(True, name="good") + note_reader(False, name="bad"))
    assert [finding.cause for finding in check(gate=gate).findings] == ["below-threshold", None]
    paid = server.calls
    assert fit_gate(tmp_path / "run", risk=0.15, base_url=server.url) == gate
    assert (check(gate=gate).needs_review, server.calls) == (True, paid)


def test_a_capped_fit_goes_on_where_it_stopped(run, server):
    options = {"base_url": server.url, "price": (1000, 0), "concurrency": 1}
    with pytest.raises(Stopped, match="cost cap"):
        fit_gate(run, max_cost=1.5, **options)
    assert server.calls > 0
    fit_gate(run, **options)
    assert len({prompt_of(body) for body in server.requests}) == server.calls


def test_a_run_from_elsewhere_cannot_choose_the_server(tmp_path, server):
    run = labelled_run(tmp_path / "run", tasks=4, address=server.url)
    for model in (None, "openai:m"):
        with pytest.raises(InputError, match="not named on this machine"):
            fit_gate(run, model=model)
    assert server.calls == 0
    assert fit_gate(run, base_url=server.url) == fit_gate(run)


def test_the_server_of_a_run_can_be_allowed(tmp_path, server):
    run = labelled_run(tmp_path / "run", tasks=4, address=server.url)
    with pytest.raises(InputError, match="not named on this machine"):
        fit_gate(run, allow_servers=[f"{server.url}/other"])
    assert server.calls == 0
    assert fit_gate(run, allow_servers=[server.url]) == fit_gate(run, base_url=server.url)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"risk": 10}, "between 0 and 1"),
        ({"miss": 0.1}, "--miss is not for a run"),
        ({"languages": ["go"]}, "no function tasks in go"),
        ({"signals": ["token_prob"]}, "cannot be had from code alone"),
        ({"signals": ["pass_rate"]}, "cannot be had from code alone"),
        ({"out": "run.sqlite"}, "is not a gate"),
    ],
)
def test_bad_options_are_refused_before_any_call(run, server, monkeypatch, options, message):
    monkeypatch.chdir(run)
    with pytest.raises(InputError, match=message):
        fit_gate(run, base_url=server.url, **options)
    assert server.calls == 0


def test_a_missing_signal_is_counted_and_never_accepted(tmp_path, server):
    server.script = lambda body: "Hard to say." if ":3]" in prompt_of(body) else judge(body)
    gate = fit_gate(labelled_run(tmp_path / "run", 60), risk=0.9, base_url=server.url)
    ours, _, linter = gate.evidence.rules
    assert gate.evidence.referred["a missing signal"] > 0
    assert 0 < ours.accepted <= gate.evidence.test.n < linter.accepted


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_gate_saved_another_way_is_the_same_gate(gate_file, tmp_path, encoding):
    text = json.dumps(json.loads(gate_file.read_text()), indent=4, sort_keys=True)
    (tmp_path / "gate.json").write_text(text, encoding, newline="\r\n")
    assert load_gate(tmp_path / "gate.json") == load_gate(gate_file)
    assert not load_gate(tmp_path / "gate.json").edited


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "is not a gate"),
        ({"version": 3}, "has version 3"),
        ({"threshold": float("nan")}, "not valid at threshold"),
        ({"base_url": "http://127.0.0.1/v1"}, "not valid at base_url"),
        ({"features": []}, "calibrator does not fit"),
    ],
)
def test_a_bad_gate_file_is_refused(gate_file, tmp_path, change, message):
    (tmp_path / "gate.json").write_text(json.dumps(json.loads(gate_file.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_gate(tmp_path / "gate.json")
