"""A refit reads what the first fit prepared, and makes the same gate."""

import subprocess

from support.gated import change_judge, changes_table, handler, labelled_run

from falsetrust.gate import deciding, fit_gate, fitting
from falsetrust.store import RunWriter


def test_a_run_is_parsed_and_scanned_again_only_when_it_changes(tmp_path, server, monkeypatch):
    run = labelled_run(tmp_path / "run", tasks=12)
    first = fit_gate(run, base_url=server.url)
    with monkeypatch.context() as without:
        without.delattr(fitting, "asked_unit")
        without.delattr(fitting, "SCANNER")
        assert fit_gate(run, base_url=server.url) == first
    with RunWriter(run) as writer, writer.at_once():
        writer.query("UPDATE samples SET code = replace(code, 'return', 'assert name; return')")
    bandit = fit_gate(run, base_url=server.url).evidence.rules[2]
    assert (first.evidence.rules[2].accepted, bandit.accepted) == (36, 0)


def test_a_commit_is_read_again_only_for_another_policy(tmp_path, server, project, monkeypatch):
    server.script = change_judge
    project.commit(app=handler(1))
    project.commit(app=handler(1, "eval(text)"))
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=project.root, text=True)
    row = {"repo": "project", "commit": head.strip(), "vulnerable": True}
    table = changes_table(tmp_path / "changes.jsonl", [row])
    judge = {"model": "openai:m", "base_url": server.url}
    first = fit_gate(table, **judge)
    with monkeypatch.context() as without:
        without.delattr(deciding, "read_commit")
        assert fit_gate(table, **judge) == first
    (policy := tmp_path / "policy.toml").write_text('review = ["app.py"]')
    assert not first.evidence.referred
    assert fit_gate(table, policy=policy, **judge).evidence.referred == {"policy": 1}
