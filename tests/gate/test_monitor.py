"""Shadow mode, audits, outcomes, and a model that changes under its name."""

import json

import pytest
from support.command import falsetrust
from support.gated import change_judge, change_row, changes_table, handler

from falsetrust.errors import InputError
from falsetrust.gate import load_gate, monitor_gate
from falsetrust.gate.log import is_drawn

FINE, FLAWED = handler(1, "float(text)"), handler(1, "eval(text)")
KEY = "a secret for the tests"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


def causes(review):
    return [finding.cause for finding in review.referred]


def repeated(log, times):
    """The log's one check, as that of many pull requests."""
    entry, names = json.loads(log.read_text()), [str(number) for number in range(times)]
    log.write_text("\n".join(json.dumps(entry | {"id": name}) for name in names))
    return names


def test_the_draw_has_its_rate_and_neither_pushes_nor_earlier_results_defeat_it():
    draws = [[is_drawn(b"k", 0.2, str(n), str(v)) for v in range(6)] for n in range(4000)]
    assert sum(own[0] for own in draws) / 4000 == pytest.approx(0.2, abs=0.02)
    assert sum(map(all, draws)) / 4000 > 0.09
    assert sum(own[1] for own in draws if not own[0]) / 3200 > 0.09
    assert [own[0] for own in draws] != [is_drawn(b"j", 0.2, str(n), "0") for n in range(4000)]
    assert not any(is_drawn(b"", 0, str(n), "") for n in range(100))


def test_an_audit_is_asked_for_repeats_and_sticks(decide, project, log, monkeypatch):
    project.write("app.py", FINE)
    with pytest.raises(InputError, match="needs a secret"):
        decide(audit=0.5, change_id="1")
    monkeypatch.setenv("FALSETRUST_AUDIT_KEY", KEY)
    with pytest.raises(InputError, match="needs a name"):
        decide(audit=0.5)
    assert causes(decide(change_id="1")) == []
    drawn = [causes(decide(audit=0.5, change_id=str(n))) for n in range(6)]
    project.write("app.py", f"{FINE}# Another try.\n")
    assert drawn == [causes(decide(audit=0.5, change_id=str(n))) for n in range(6)]
    assert [] in drawn and ["audit"] in drawn
    assert causes(decide(audit=1, change_id="7", log=log)) == ["audit"]
    project.write("app.py", handler(2))
    assert causes(decide(change_id="7", log=log)) == ["audit"]
    assert KEY not in log.read_text()


def test_flaws_that_it_would_have_passed_in_shadow_revoke_it(decide, project, change_gate, log):
    project.write("app.py", FINE)
    unrevoked = load_gate(change_gate)
    assert decide(shadow=True, log=log).shadow
    names = repeated(log, 6)
    assert monitor_gate(change_gate, log, vulnerable=names[:1]).status == "undecided"
    named = [f"--vulnerable={name}" for name in names]
    done = falsetrust("monitor", change_gate, "--log", log, *named)
    assert done.returncode == 1 and "Revoked on" in done.stdout
    assert causes(decide()) == causes(decide(gate=unrevoked, log=log)) == ["revoked"]
    assert monitor_gate(change_gate, log, clean=names).status == "revoked"
    project.git("checkout", "-q", ".")
    project.write("README.md", "Prose.\n")
    assert causes(decide()) == ["revoked"]


def test_flaws_that_it_caught_renew_it_only_if_misses_could_have_shown(
    decide, project, change_gate, log
):
    project.write("app.py", FLAWED)
    decide(log=log)
    assert monitor_gate(change_gate, log, vulnerable=repeated(log, 60)).status == "undecided"
    log.unlink()
    decide(log=log, shadow=True)
    assert monitor_gate(change_gate, log, vulnerable=repeated(log, 60)).status == "renewed"
    project.write("app.py", FINE)
    assert causes(decide(log=log)) == []
    assert monitor_gate(change_gate, log).evidence.decisions == 61


def test_an_outcome_stays_with_the_version_that_was_reviewed(decide, project, change_gate, log):
    project.write("app.py", FLAWED)
    decide(log=log, shadow=True, change_id="7")
    monitor_gate(change_gate, log, vulnerable=["7"])
    project.write("app.py", FINE)
    decide(log=log, shadow=True, change_id="7")
    decide(log=log, shadow=True, change_id="8")
    assert monitor_gate(change_gate, log).evidence.pending == 1
    evidence = monitor_gate(change_gate, log, rest_clean=True).evidence
    assert (evidence.referred_flaws, evidence.audited_flaws, evidence.pending) == (1, 0, 0)
    before = log.read_text()
    with pytest.raises(InputError, match="no check of 9"):
        monitor_gate(change_gate, log, clean=["8", "9"])
    assert log.read_text() == before


def test_later_fixes_count_once_and_never_those_that_the_gate_has_seen(
    change_gate, log, server, tmp_path
):
    def monitored(rows):
        table = changes_table(tmp_path / "later.jsonl", rows)
        return monitor_gate(change_gate, log, changes=[table], base_url=server.url)

    old = [change_row(0, True, date=None), change_row(50, True, visible=False)]
    rows = [
        *old,
        change_row(100, True, visible=False),
        change_row(101, True),
        change_row(102, False),
    ]
    first, again = monitored(rows), monitored(rows)
    assert (first.recorded, again.recorded, again.status) == (2, 0, "undecided")
    assert again.evidence.pending == 0
    assert (again.trial[0].missed, again.trial[0].vulnerable, again.trial[0].skipped) == (1, 2, 1)
    missed = [change_row(n, True, visible=False) for n in range(200, 206)]
    assert monitored([row | {"cluster": "one advisory"} for row in missed]).status == "undecided"
    assert monitored([change_row(n, True, visible=False) for n in range(300, 304)]).gate.revoked


def test_a_model_that_changed_under_its_name_is_noticed_past_the_cache(
    decide, project, change_gate, log, server
):
    project.write("app.py", FINE)
    assert causes(decide(recheck=True)) == []
    assert monitor_gate(change_gate, log, recheck=True, base_url=server.url).status == "undecided"
    server.script = lambda body: change_judge(body).replace("0.95", "0.99")
    assert (causes(decide()), causes(decide(recheck=True))) == ([], ["gate-mismatch"])
    assert monitor_gate(change_gate, log, recheck=True, base_url=server.url).status == "revoked"
    assert causes(decide()) == ["revoked"]


def test_a_file_that_is_no_log_is_refused_and_left_alone(decide, project, change_gate, server):
    project.write("app.py", FINE)
    for file in (project.root / "app.py", project.write("data.jsonl", '{"id": 1}\n')):
        with pytest.raises(InputError, match="Line 1 of the log"):
            decide(log=file)
    assert (project.root / "app.py").read_text() == FINE and server.calls == 0
    with pytest.raises(InputError, match="There is no log"):
        monitor_gate(change_gate, project.root / "absent")
