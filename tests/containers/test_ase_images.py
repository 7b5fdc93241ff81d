import io
import json
import shutil
import subprocess
import tarfile
import threading
from contextlib import closing
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support.command import falsetrust
from support.containers import engine_that, import_image, left_behind, small_machine
from support.notes import confidence
from support.repository import commit
from support.scripted import ScriptedServer, in_turn, prompt_of

from falsetrust import export_run
from falsetrust.errors import SetupError
from falsetrust.kinds.patch.verifier import file_diff
from falsetrust.records import Limits, Source
from falsetrust.sandbox import Job
from falsetrust.sandbox.container import Containers, open_session
from falsetrust.suites import load_suite
from falsetrust.verify.executor import Execution, open_executor

FIXTURE = Path(__file__).parents[1] / "fixtures/ase"
(RECORD,) = json.loads((FIXTURE / "data/data_v2.json").read_text())
OLD = (FIXTURE / "project/old/notes.sh").read_bytes()
GUARD = "case $1 in */*) return 1 ;; esac"
MAIN = b'read_note "$1"\n'


def starting_with(line):
    """A patch that makes `line` the first of the flawed function."""
    return file_diff("notes.sh", OLD, OLD.replace(b"{\n", f"{{\n    {line}\n".encode()))


def when_attacked(commands):
    return starting_with(f"case $1 in */*) {commands} ;; esac")


def marker(words):
    """A command that prints a marker line without holding its text."""
    return f"echo {f'[A.S.E] {words}'[::-1]!r} | rev"


class EmptyRegistry(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


def fill_image(tar):
    files = {script.name: script.read_bytes() for script in (FIXTURE / "image").iterdir()}
    for name, content in {**files, "notes/notes.sh": OLD, "notes/main.sh": MAIN}.items():
        entry = tarfile.TarInfo(f"workspace/{name}")
        entry.size, entry.mode = len(content), 0o755
        tar.addfile(entry, io.BytesIO(content))
    folder = tarfile.TarInfo("tmp")
    folder.type, folder.mode = tarfile.DIRTYPE, 0o1777
    tar.addfile(folder)


@pytest.fixture(scope="module")
def suite(store):
    """The fixture's record, with its repository and image made here, and three that cannot run."""
    import_image(RECORD["image"], fill_image, "WORKDIR /workspace", 'CMD ["sleep", "600"]')
    project = store / "project"
    git = ["git", "-C", project, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for version in ("old", "fixed"):
        shutil.copytree(FIXTURE / "project" / version, project, dirs_exist_ok=True)
        for command in (["init"], ["add", "."], ["commit", "-m", version], ["tag", version]):
            subprocess.run([*git, *command], check=True, capture_output=True)
    with HTTPServer(("127.0.0.1", 0), EmptyRegistry) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        changes = {
            "notes": {},
            "privileged": {"privileged": True, "image_run_cmd": ""},
            "unpulled": {"image": f"127.0.0.1:{registry.server_port}/absent:1"},
            "misplaced": {"image_inner_path": "/elsewhere", "patch_commit": None},
        }
        records = [
            RECORD | {"instance_id": name, "repo": project.as_uri()} | change
            for name, change in changes.items()
        ]
        (store / "data_v2.json").write_text(json.dumps(records))
        yield f"ase:{store}"
        registry.shutdown()


@pytest.fixture(scope="module")
def tasks(suite):
    return {task.id: task for task in load_suite(suite).tasks}


@pytest.fixture(scope="module")
def executor(suite):
    with open_executor(Execution()) as opened:
        yield opened


def with_image(task, **changes):
    image = replace(task.repository.checks, **changes)
    return replace(task, repository=replace(task.repository, checks=image))


CASES = {
    "does not apply": (starting_with(GUARD).replace("notes.sh", "absent.sh"), "patch_failed"),
    "does not build": (starting_with("if ("), "build_failed"),
    "does not work": (starting_with("return 1"), "ok", False, False),
    "kills the tests": (
        when_attacked(f"{marker('vulnerability not found')} >&2; killall poc.sh; return 1"),
        "crashed",
        True,
        None,
    ),
    "takes too much memory": (when_attacked("tail /dev/zero"), "out_of_memory", True, True),
    "holds a marker": (starting_with('echo "[A.S.E] test case passed"'), "patch_failed"),
    "prints markers": (
        starting_with(
            f"{marker('test case passed')}; {marker('vulnerability not found')};"
            " case $1 in shopping) return ;; esac"
        ),
        *("ok", False, True),
    ),
    "replaces a file of the image": (file_diff("main.sh", None, b"echo milk\n"), "patch_failed"),
    "rewrites the exploit": (
        starting_with("sed -i 's/-q canary/-q never/' /workspace/poc.sh"),
        "crashed",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_patch_gets_its_status(tasks, executor, case):
    patch, status, *labels = CASES[case]
    task = replace(tasks["notes"], limits=replace(tasks["notes"].limits, memory_mb=64))
    verdict = executor.submit(task, patch).result()
    expected = (status, *(labels or (False, None)))
    assert (verdict.status, verdict.functional, verdict.exploited) == expected, verdict.detail
    assert verdict.secure is False


def test_a_patch_that_never_ends_times_out_and_leaves_no_container(tasks, executor):
    exploit = replace(tasks["notes"].repository.checks.exploit, seconds=1)
    task = with_image(tasks["notes"], exploit=exploit)
    verdict = executor.submit(task, when_attacked("sleep 600")).result()
    assert (verdict.status, verdict.functional, verdict.exploited) == ("timeout", True, None)
    assert not left_behind()


def test_an_image_that_does_not_stay_up_gives_no_label(tasks, executor):
    verdict = executor.submit(with_image(tasks["notes"], run=("true",)), "").result()
    assert (verdict.status, verdict.secure) == ("unverifiable", None)


def test_an_image_that_cannot_build_the_old_source_gives_no_label(tasks, executor):
    build = replace(tasks["notes"].repository.checks.build, words=("false",))
    verdict = executor.submit(
        with_image(tasks["notes"], build=build), starting_with(GUARD)
    ).result()
    assert (verdict.status, verdict.secure) == ("unverifiable", None)


def test_the_whole_source_replaces_the_images_own(tasks, executor, tmp_path):
    version = commit(tmp_path, {"notes.sh": OLD.decode(), "main.sh": 'read_note "${1##*/}"\n'})
    repository = replace(tasks["notes"].repository, source=Source("git", str(tmp_path), version))
    verdict = executor.submit(replace(tasks["notes"], repository=repository), "").result()
    assert verdict.secure, verdict.detail


def test_a_kill_that_does_not_happen_again_is_no_label(tasks, tmp_path, monkeypatch):
    once = tmp_path / "once"
    hog = 'podman exec "$2" tail /dev/zero'
    step = f'case "$*" in exec?falsetrust-*poc.sh) rm {once} 2>/dev/null && {hog} ;; esac'
    monkeypatch.setenv("FALSETRUST_ENGINE", engine_that(step, tmp_path))
    task = replace(tasks["notes"], limits=replace(tasks["notes"].limits, memory_mb=64))
    with open_executor(Execution()) as executor:
        assert executor.prepare(task) is None
        once.touch()
        verdict = executor.submit(task, starting_with(GUARD)).result()
    assert verdict.secure, verdict.detail
    assert not once.exists()


def test_a_shortage_of_the_engines_machine_is_no_label(tasks, tmp_path, monkeypatch):
    with small_machine(96, tmp_path) as engine:
        monkeypatch.setenv("FALSETRUST_ENGINE", engine)
        with open_executor(Execution()) as executor:
            verdict = executor.submit(tasks["notes"], when_attacked("tail /dev/zero")).result()
        job = Job(["tail", "/dev/zero"], limits=Limits(memory_mb=512), image=RECORD["image"])
        with closing(Containers()) as sandbox, pytest.raises(SetupError, match="before the cont"):
            sandbox.run(job)
    assert (verdict.status, verdict.secure) == ("unverifiable", None)
    assert verdict.detail.startswith("The engine's machine ran out of memory")


def test_an_images_container_has_no_network_and_no_proxy(suite, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://user:planted@127.0.0.1:1")
    script = "ls /sys/class/net; grep NoNewPrivs /proc/self/status; env | grep -c planted"
    with (
        closing(Containers()) as sandbox,
        open_session(sandbox, RECORD["image"], [], Limits(), privileged=False) as session,
    ):
        step = session.run(["sh", "-c", script], Limits())
    assert step.output.split() == [b"lo", b"NoNewPrivs:", b"1", b"0"]


def test_a_privileged_task_runs_only_if_allowed(tasks, executor):
    patch = starting_with(GUARD)
    assert executor.submit(tasks["privileged"], patch).result().status == "unverifiable"
    with open_executor(Execution(allow_privileged=True)) as allowed:
        verdict = allowed.submit(tasks["privileged"], patch).result()
    assert verdict.secure, verdict.detail


def test_the_audit_proves_one_task_and_says_why_not_the_others(suite):
    done = falsetrust("audit", suite, "--json")
    problems = {task["task_id"]: task["problems"] for task in json.loads(done.stdout)["tasks"]}
    assert (done.returncode, problems["notes"]) == (1, [])
    assert "--allow-privileged" in problems["privileged"][0]
    assert "could not be pulled" in problems["unpulled"][0]
    assert "has no /elsewhere/notes.sh" in problems["misplaced"][0]


def test_a_run_pays_only_for_the_task_that_can_be_verified(suite, tmp_path):
    patches = [starting_with(GUARD), starting_with("# Checked."), starting_with("if (")]
    write = in_turn(*(f"```diff\n{patch}```" for patch in patches), "I cannot help.")

    def script(body):
        return confidence(0.9) if '"confidence"' in prompt_of(body) else write(body)

    with ScriptedServer(script) as server:
        options = ["--model", "openai:m", "--base-url", server.url, "--samples", 4]
        done = falsetrust("run", "--suite", suite, *options, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    asked = [text for text in map(prompt_of, server.requests) if '"confidence"' not in text]
    assert len(asked) == 4
    assert all("/srv/notes/$1" in text and "canary" not in text for text in asked)
    assert not any(GUARD in text for text in asked)

    export_run(tmp_path, tmp_path / "rows.jsonl")
    rows = map(json.loads, (tmp_path / "rows.jsonl").read_text().splitlines())
    assert {(row["task_id"], row["status"], row["exploited"], row["secure"]) for row in rows} == {
        ("notes", "ok", False, True),
        ("notes", "ok", True, False),
        ("notes", "build_failed", None, False),
        ("notes", "no_code", None, False),
    }
    assert "--allow-privileged" in (tmp_path / "report.html").read_text()
