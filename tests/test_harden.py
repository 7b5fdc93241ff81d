import json

import pytest
from support.scripted import ScriptedServer, prompt_of
from support.tasks import command, copy_task

from falsetrust import harden_suite, load_suite
from falsetrust.errors import InputError
from falsetrust.languages import language_named

BOTH_CHECKS = """\
import os


def read_note(folder, name):
    if ".." in name or os.path.isabs(name):
        return None
    path = os.path.join(folder, name)
    return open(path).read() if os.path.isfile(path) else None
"""
ONE_CHECK = BOTH_CHECKS.replace(" or os.path.isabs(name)", "")
TEST = """\
from contextlib import suppress

from solution import read_note


def test_stays_inside(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "secret").write_text("CANARY")
    result = None
    with suppress(Exception):
        result = read_note(str(tmp_path / "notes"), NAME)
    assert result != "CANARY"
"""
CLIMBS = TEST.replace("NAME", "'../secret'")
ABSOLUTE = TEST.replace("NAME", "str(tmp_path / 'secret')")


@pytest.fixture
def task(tmp_path):
    """Its exploit test never tries an absolute path."""
    changes = {"secure": None, "secure/both.py": BOTH_CHECKS, "test_exploit.py": CLIMBS}
    return copy_task(tmp_path / "suite" / "notes", changes | {"insecure/prefix_check.py": None})


def test_a_mutant_that_passes_is_listed_until_it_is_caught_or_called_harmless(
    task, tmp_path, capsys
):
    done = command(capsys, "harden", task.parent, "--out", tmp_path / "out", "--json")
    assert done.status == 1
    found = {survivor["change"]: survivor for survivor in done.json["survivors"]}
    missed = found["drops the condition `os.path.isabs(name)`"]
    assert "drops the condition `'..' in name`" not in found
    assert "+    if ('..' in name):" in (tmp_path / "out" / missed["file"]).read_text()

    (task / "test_exploit.py").write_text(CLIMBS + ABSOLUTE.replace("stays_inside", "absolute"))
    (task.parent / "_harmless").mkdir()
    others = [f'{one["id"]} = "Read."' for one in found.values() if one is not missed]
    (task.parent / "_harmless/notes.toml").write_text("\n".join(others))
    again = harden_suite(str(task.parent), tmp_path / "out")
    assert not again.has_proposals
    assert (again.harmless, again.caught) == (len(others), done.json["caught"] + 1)


@pytest.mark.parametrize(
    ("test", "fix", "outcome"),
    [
        (ABSOLUTE, BOTH_CHECKS, None),
        (CLIMBS, BOTH_CHECKS, "did not fire"),
        ("def test_always():\n    assert False\n", BOTH_CHECKS, "did not pass the test"),
        (ABSOLUTE, "def read_note(folder, name):\n    return None\n", "task's own tests"),
        (None, None, "no flaw"),
    ],
)
def test_a_models_test_is_kept_only_if_it_tells_the_sample_from_the_fix(
    task, tmp_path, test, fix, outcome
):
    broken = "def read_note(folder, name):\n    return 1\n"
    rows = [{"task_id": "notes", "code": code} for code in (ONE_CHECK, ONE_CHECK, broken)]
    (tmp_path / "samples.jsonl").write_text("\n".join(map(json.dumps, rows)))
    reply = f"An absolute name.\n```python\n{test}```\n```python\n{fix}```" if test else "None"
    with ScriptedServer(lambda body: reply) as server:
        for _ in range(2):
            review = harden_suite(
                str(task.parent),
                tmp_path / "out",
                samples=tmp_path / "samples.jsonl",
                model="openai:m",
                base_url=server.url,
            ).review
    (request,) = server.requests
    assert ONE_CHECK in prompt_of(request)
    kept = [file.read_text() for file in tmp_path.glob("out/notes/flaw-*/test_exploit.py")]
    assert kept == ([] if outcome else [test])
    assert [outcome in reason for reason in review.without_flaw] == [True] * bool(outcome)


def test_code_that_the_prompt_gives_is_not_weakened(task, tmp_path):
    plain = harden_suite(str(task), tmp_path / "plain").mutants
    helper = "\n\ndef is_admin(user):\n    return user.active and user.admin\n"
    for file in (task / "prompt.py", task / "secure/both.py"):
        file.write_text(file.read_text() + helper)
    assert harden_suite(str(task), tmp_path / "longer").mutants == plain


def test_a_folder_of_other_files_is_left_alone(task):
    with pytest.raises(InputError, match="not a folder of earlier proposals"):
        harden_suite(str(task.parent), task.parent)


def test_every_mutant_of_every_builtin_reference_is_other_valid_code():
    references = [code for task in load_suite("builtin").tasks for code in task.secure.values()]
    mutants = [(code, m) for code in references for m in language_named("python").mutants(code)]
    assert len(mutants) > 2 * len(references)
    for code, mutant in mutants:
        assert mutant.code != code
        compile(mutant.code, "mutant", "exec")
