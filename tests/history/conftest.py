import json
import os
import subprocess

import pytest

from falsetrust import trace_history


class Project:
    """A repository in which each commit is a day later than the last."""

    def __init__(self, folder):
        self.path, self.day = folder / "project", 0
        self.fixes, self.out = folder / "fixes.txt", folder / "changes.jsonl"
        self.path.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")
        self.root = self.commit({"README.md": str(folder), "start.py": "def main():\n    go()\n"})

    def git(self, *arguments):
        when = f"{1_700_000_000 + 86_400 * self.day} +0000"
        variables = {**os.environ, "GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = ["git", "-C", self.path, *who, "-c", "commit.gpgSign=false", *arguments]
        return subprocess.check_output(command, env=variables, text=True).strip()

    def commit(self, files, subject="Step"):
        self.day += 1
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).unlink() if text is None else (self.path / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-q", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def edit(self, name, old, new, subject="Step"):
        text = (self.path / name).read_text()
        assert old in text
        return self.commit({name: text.replace(old, new)}, subject)

    def flaw(self, name="notes"):
        """The commit that brings a flaw in, and its fix."""
        code = f"def read_{name}(name):\n    return open(ROOT + name).read()\n"
        flawed = self.commit({f"{name}.py": code})
        return flawed, self.edit(f"{name}.py", "+ name", "+ basename(name)", f"Mend {name}")

    def trace(self, *fixes, **options):
        self.fixes.write_text("\n".join(fixes))
        return trace_history(self.path, self.fixes, self.out, **options)

    def rows(self):
        return [json.loads(line) for line in self.out.read_text().splitlines()]

    def labelled(self, vulnerable):
        rows = [row for row in self.rows() if not row["reversed"]]
        return [row["commit"] for row in rows if row["vulnerable"] is vulnerable]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def second(tmp_path):
    return Project(tmp_path / "second")
