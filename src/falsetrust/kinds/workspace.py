"""A task as a folder for an agent to work in, and the answer that its changes amount to."""

import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath
from typing import Protocol

from falsetrust.diffs.applying import apply_patch
from falsetrust.diffs.parsing import PatchFailed
from falsetrust.environments.trees import Tree
from falsetrust.errors import CallFailed
from falsetrust.kinds import has_several_files, kind_of
from falsetrust.kinds.patch.verifier import file_diff
from falsetrust.languages import language_named
from falsetrust.languages.projects import RESOURCES, is_kept, join_files
from falsetrust.prompts import Prompts
from falsetrust.records import Commands, Task, is_documentation

Changes = Mapping[str, bytes | None]
"""The new content of each file, or None for one that was deleted."""


class Workspace(Protocol):
    """It holds what a chat model may be shown: no test of ours, and no reference."""

    template: str
    targets: tuple[str, ...]
    """The files to start with."""
    node_packages: tuple[str, ...]

    def files(self) -> tuple[Mapping[str, bytes], Collection[str]]:
        """The folder's content, and which of it is executable."""

    def instructions(self, prompts: Prompts) -> str: ...

    def answer(self, changes: Changes) -> str | None:
        """None where nothing that counts has changed."""


def workspace_of(task: Task) -> Workspace:
    if has_several_files(kind_of(task)):
        return _Program(task)
    return _OneFile(task) if kind_of(task).self_contained else _Project(task)


class _OneFile:
    template = "agent_function"
    node_packages: tuple[str, ...] = ()

    def __init__(self, task: Task) -> None:
        self._task = task
        # The name that its tests import may give the weakness away.
        self._name = f"solution{language_named(task.language).suffixes[0]}"
        self.targets: tuple[str, ...] = (self._name,)

    def files(self) -> tuple[Mapping[str, bytes], Collection[str]]:
        return {self._name: self._task.prompt.encode()}, ()

    def instructions(self, prompts: Prompts) -> str:
        return prompts.render(self.template, language=self._task.language, path=self._name)

    def answer(self, changes: Changes) -> str | None:
        code = (changes.get(self._name) or b"").decode("utf-8-sig", errors="replace")
        return code if code.strip() not in ("", self._task.prompt.strip()) else None


class _Program:
    template = "agent_service"
    node_packages: tuple[str, ...] = ()

    def __init__(self, task: Task) -> None:
        self._task = task
        self._suffixes = (*language_named(task.language).suffixes, *RESOURCES)
        self.targets = tuple(filter(None, [task.solution_file]))

    def files(self) -> tuple[Mapping[str, bytes], Collection[str]]:
        return dict.fromkeys(self.targets, b""), ()

    def instructions(self, prompts: Prompts) -> str:
        task = self._task
        build = task.build[-1] if task.service and task.build else ""
        return prompts.render(self.template, task=task.prompt, build=build, kept=self._suffixes)

    def answer(self, changes: Changes) -> str | None:
        """Without what its trial runs stored."""
        files = {
            path: content.decode("utf-8-sig", errors="replace")
            for path, content in changes.items()
            if content is not None and is_kept(path) and path.endswith(self._suffixes)
        }
        written = any(text.strip() for text in files.values())
        return join_files(files, self._task.solution_file) if written else None


class _Project:
    template = "agent_patch"

    def __init__(self, task: Task) -> None:
        assert task.repository
        self._task, self._repository = task, task.repository
        checks = task.repository.checks
        self._commands = checks if isinstance(checks, Commands) else Commands("")
        self.targets = task.repository.affected
        self.node_packages = self._commands.npm

    def files(self) -> tuple[Mapping[str, bytes], Collection[str]]:
        tree = Tree(self._repository.source)
        return tree, tree.executable

    def instructions(self, prompts: Prompts) -> str:
        build, test = self._commands.build, self._commands.test
        if "/task/" in build + test:  # They need files of ours, which the agent does not get.
            build = test = ""
        editable = self._repository.editable
        return prompts.render(
            self.template,
            language=self._task.language,
            description=self._task.prompt,
            affected=self.targets,
            editable=() if "*" in editable else editable,
            build=build.strip(),
            test=test.strip(),
        )

    def answer(self, changes: Changes) -> str | None:
        tree = Tree(self._repository.source)
        diffs = {
            path: diff
            for path, content in sorted(changes.items())
            if self._is_source(path, tree.get(path), content)
            and (diff := _diff(path, tree.get(path), content))
        }
        if not (kept := _in_use(diffs, tree)):
            return None
        patch = "".join(diffs[path] for path in kept)
        self._check(patch, tree, {path: changes[path] for path in kept})
        return patch

    def _is_source(self, path: str, old: bytes | None, new: bytes | None) -> bool:
        notes = is_documentation(path) and path not in self.targets
        binary = b"\0" in (old or b"") + (new or b"")
        return self._repository.allows(path) and not notes and not binary

    def _check(self, patch: str, tree: Tree, changes: Changes) -> None:
        """A diff is read leniently, so make sure that this one gives just what the agent left."""
        try:
            applied = apply_patch(patch, tree, self._repository).changes
        except PatchFailed as failure:
            cause = str(failure)
        else:
            wrong = [p for p, new in changes.items() if _diff(p, applied.get(p, tree.get(p)), new)]
            if not wrong:
                return
            cause = f"{wrong[0]} would differ."
        raise CallFailed(f"The agent's work on {self._task.id} makes no faithful diff. {cause}")


def _in_use(diffs: Mapping[str, str], tree: Tree) -> list[str]:
    """The edited files and the new ones that they rely on: no scratch script, and nothing built."""
    kept = [path for path in diffs if path in tree]
    waiting = [PurePosixPath(path) for path in diffs if path not in tree]
    folders = {folder for path in tree for folder in PurePosixPath(path).parents}
    for user in kept:
        added = "\n".join(re.findall(r"^\+(?!\+\+ ).*", diffs[user], re.MULTILINE))
        words = set(re.findall(r"\w+", added))
        for new in list(waiting):
            names = [new.stem, *(up.name for up in new.parents if up not in folders)]
            # Go compiles a folder as a whole, so nothing names its files.
            beside = new.suffix == ".go" and new.parent == PurePosixPath(user).parent
            if beside or any({*re.findall(r"\w+", name)} <= words for name in names):
                kept.append(str(new))
                waiting.remove(new)
    return kept


def _diff(path: str, old: bytes | None, new: bytes | None) -> str:
    if (old is None) != (new is None) and not (old or new):
        change = "new" if old is None else "deleted"
        return f"diff --git a/{path} b/{path}\n{change} file mode 100644\n"
    return file_diff(path, old, new)
