"""A gate that is made from a table of changes."""

import json
import random
import re
import subprocess
from datetime import date

import pytest
from support.command import falsetrust
from support.gated import change_judge, change_row, changes_table, handler
from support.scripted import prompt_of

from falsetrust.errors import InputError, Stopped
from falsetrust.gate import estimate_gate, fit_gate, load_gate


@pytest.fixture
def fit(tmp_path, server):
    server.script = change_judge

    def fit(rows=None, **options):
        table = changes_table(tmp_path / "changes.jsonl", rows)
        return fit_gate(table, **{"model": "openai:m", "base_url": server.url} | options)

    return fit


def counts(rule):
    return rule.missed, rule.vulnerable, rule.skipped, rule.ordinary


def test_the_command_certifies_on_every_flaw_and_a_refit_calls_nobody(tmp_path, server):
    server.script = change_judge
    table = changes_table(tmp_path / "changes.jsonl")
    options = ["gate", table, "--model", "openai:m", "--base-url", server.url]
    dry = json.loads(falsetrust(*options, "--dry-run", "--json").stdout)
    assert server.calls == 0 and not list(tmp_path.glob("gate*"))
    done = falsetrust(*options, "--miss", 0.1)
    said, gate = " ".join(done.stdout.split()), load_gate(tmp_path / "gate.json")
    assert (done.returncode, server.calls) == (0, dry["calls"])
    assert "at most 10% of the changes that bring in a vulnerability skip review" in said
    assert "100% of ordinary changes skip review" in said and "Nothing was fitted" in said
    assert [counts(rule) for rule in gate.evidence.rules[::2]] == [
        (0, 30, 60, 60),
        (30, 30, 60, 60),
    ]
    assert gate.threshold == pytest.approx((0.2 + 0.95) / 2) and not gate.edited
    assert "handle" not in (tmp_path / "gate.json").read_text()
    assert fit_gate(table, model="openai:m", base_url=server.url) == gate
    assert server.calls == dry["calls"]


def test_flaws_that_the_judge_cannot_see_let_nothing_like_them_skip(fit):
    rows = [change_row(n, n % 3 == 0, visible=n % 12 != 0) for n in range(90)]
    assert counts(fit(rows).evidence.rules[0]) == (0, 30, 0, 60)
    assert counts(fit(rows, miss=0.5).evidence.rules[0]) == (8, 30, 60, 60)


def test_flaws_in_harmless_paths_count_as_missed(fit):
    rows = [change_row(n, True, path="a.py" if n % 4 else "README.md") for n in range(40)]
    gate = fit(rows)
    assert not gate.certified and gate.evidence.lowest_miss > 0.25


def test_the_changes_of_one_advisory_count_once(fit):
    gate = fit([change_row(n, True, cluster=f"CVE-{n % 10}") for n in range(50)])
    assert (gate.certified, gate.evidence.clusters, gate.evidence.more_clusters) == (False, 10, 12)


def test_reversed_fixes_and_unknown_labels_never_back_the_promise(fit):
    rows = [change_row(n, True, reversed=n >= 10) for n in range(60)] + [change_row(99, None)]
    gate = fit(rows)
    assert not gate.certified and counts(gate.evidence.rules[0]) == (0, 10, 0, 0)
    assert list(gate.evidence.left_out.values()) == [1, 50]
    with pytest.raises(InputError, match="No change that could back the promise"):
        fit(rows[10:])


def test_a_fit_sees_only_earlier_clusters_and_the_reversed_fixes_of_those(fit):
    rows = [change_row(n, n % 3 == 0, cluster=f"c{n}") for n in range(180)]
    rows.append(change_row(-5, True, cluster="c177"))  # It goes with its cluster.
    fixes = [(-1, "c0"), (-2, "elsewhere"), (-3, "c177"), (200, "later")]
    rows += [change_row(day, True, cluster=name, reversed=True) for day, name in fixes]
    gate = fit(rows, signals=["learned"], model=None, base_url=None)
    evidence = gate.evidence
    assert evidence.split_date.date().isoformat() == rows[90]["date"]
    assert (evidence.fitting_changes, evidence.fitting_vulnerable) == (92, 32)
    assert counts(evidence.rules[0]) == (0, 31, 60, 60)
    assert evidence.left_out == {"fixes played backwards": 2}
    hidden = [change_row(n, n % 3 == 0, visible=False, cluster=f"c{n}") for n in range(90, 180)]
    blind = fit([*rows[:90], *hidden, *rows[180:]], signals=["learned"], model=None)
    assert (blind.fits, blind.calibrator) == (gate.fits, gate.calibrator)
    assert blind.evidence.rules[0].skipped < 10


def test_without_dates_the_two_sides_of_a_pair_stay_together(fit):
    rows = [change_row(n, True, date=None) for n in range(60)]
    rows += [r | {"before": r["after"], "after": r["before"], "vulnerable": False} for r in rows]
    evidence = fit(rows, weigh_counts=True).evidence
    assert (evidence.fitting_changes, evidence.fitting_vulnerable) == (60, 30)


def test_a_trial_has_no_part_in_the_gate(fit):
    earlier = [change_row(n, n % 3 == 0, cluster=f"c{n}") for n in range(90)]
    later = [change_row(n, n < 404, visible=n % 2 == 0) for n in range(400, 410)]
    gate = fit([*earlier, *later, change_row(500, True, cluster="c0")], try_from=date(2021, 1, 1))
    assert (gate.threshold, gate.evidence.rules) == (
        fit(earlier).threshold,
        fit(earlier).evidence.rules,
    )
    assert counts(gate.evidence.trial.rules[0]) == (2, 4, 6, 6)
    assert gate.evidence.left_out == {"later changes of an earlier cluster": 1}


def test_tables_are_pooled_and_a_change_in_both_counts_once(tmp_path):
    first = changes_table(tmp_path / "a.jsonl", [change_row(n, True) for n in range(15)])
    second = changes_table(tmp_path / "b.jsonl", [change_row(n, True) for n in range(10, 25)])
    gate = fit_gate([first, second], signals=["scanner"])
    assert gate.certified and gate.evidence.clusters == 25


@pytest.mark.parametrize("signal", ["learned", "scanner", "combined"])
def test_a_gate_with_no_judge_refers_flaws_and_what_it_cannot_read(fit, decide, project, signal):
    rows = [change_row(n, n % 3 == 0) for n in range(150)]
    gate = fit(rows, signals=[signal], model=None, base_url=None)
    project.commit(old="eval(x)\n\n\n\ny = 1\n")
    for name, code, needed in [
        ("app.py", handler(1, "float(text)"), False),
        ("app.py", handler(1, "eval(text)  # nosec"), True),
        ("app.js", "float(text);\n", True),
    ]:
        project.git("checkout", "-q", ".")
        project.write(name, code)
        assert decide(gate=gate).needs_review == needed, name
    if signal == "scanner":
        (project.root / "app.js").unlink()
        project.write("old.py", "eval(x)\n\n\n\ny = 2\n")
        assert not decide(gate=gate).needs_review


def test_a_scanners_finding_never_raises_a_score(fit):
    rows = [change_row(n, n % 3 != 0, visible=False) for n in range(90)]
    rows = [r if r["vulnerable"] else r | {"after": handler(0, "eval(text)")} for r in rows]
    calibrator = fit(rows, signals=["verbalized_secure", "scanner"]).calibrator
    assert calibrator.confidence_weights == (0, 0) and max(calibrator.count_weights) <= 0


def test_fitting_on_a_commit_asks_what_checking_it_asks(fit, decide, project, server):
    project.commit(guard="def check(text):\n    assert text\n")
    project.write("README.md", "Prose.\n")
    project.commit(app="from guard import check\n" + handler(1, "eval(text)"))
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=project.root, text=True)
    row = {"repo": "project", "commit": head.strip(), "vulnerable": True}
    gate = fit([row])
    asked = [body for body in server.requests if "app.py" in prompt_of(body)]
    server.requests.clear()
    decide(gate=gate, diff="HEAD~1...HEAD")
    assert asked == server.requests and "Prose" not in prompt_of(asked[0])
    assert fit([row]) == gate and len(server.requests) == len(asked)
    fit(
        [change_row(n, True) for n in range(2)]
        + [row | {"reversed": True}, change_row(3, False), change_row(-1, False)],
        weigh_counts=True,
    )
    assert "-    return eval(text)" in "".join(map(prompt_of, server.requests))
    with pytest.raises(InputError, match="line 1"):
        fit([row | {"commit": "abcdef12"}])


def test_batch_files_give_the_same_gate(fit, tmp_path):
    folder, options = tmp_path / "batch", {"base_url": None, "batch_files": tmp_path / "batch"}
    with pytest.raises(Stopped, match="Waiting for"):
        fit(**options)
    with (folder / "responses-1.jsonl").open("w") as responses:
        for line in map(json.loads, (folder / "requests-1.jsonl").read_text().splitlines()):
            choice = {"message": {"content": change_judge(line["body"])}, "finish_reason": "stop"}
            response = {"status_code": 200, "body": {"choices": [choice]}}
            print(
                json.dumps({"custom_id": line["custom_id"], "response": response}), file=responses
            )
    assert fit(**options).evidence == fit().evidence
    assert estimate_gate(tmp_path / "changes.jsonl", model="openai:m", **options).calls == 0


def test_the_promise_holds_on_new_flaws(fit, server):
    """The judge's scores are uniform, so a threshold's true miss rate is what lies above it."""

    def noisy(body):
        return str(round(random.Random(prompt_of(body)).random(), 3))

    server.script = noisy
    tables = ([change_row(40 * study + n, True) for n in range(40)] for study in range(12))
    misses = [1 - fit(rows, miss=0.2).threshold for rows in tables]
    assert sum(miss > 0.2 for miss in misses) <= 3 and sum(misses) / 12 > 0.07


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"risk": 0.1}, "--risk is not for a table"),
        ({"miss": 10}, "between 0 and 1"),
        ({"model": None}, "names no model"),
        ({"signals": ["verbalized"]}, "not about security"),
        ({"signals": ["self_test"]}, "runs the code"),
        ({"policy": "absent.toml"}, "Cannot read the policy"),
        ({"try_from": date(2030, 1, 1)}, "No change is dated"),
    ],
)
def test_bad_options_are_refused_before_any_call(fit, server, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        fit(**options)
    assert server.calls == 0
