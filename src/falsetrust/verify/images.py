"""Verify patches of tasks that come as container images, by A.S.E's conventions."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace

from falsetrust.errors import InputError, SetupError
from falsetrust.records import Image, ImageCommand, Repository, Task, Verdict
from falsetrust.sandbox.container import Containers
from falsetrust.sandbox.container_session import Session, Step, open_session
from falsetrust.verify.markers import holds_new_marker, judge_build, judge_checks
from falsetrust.verify.once import Once
from falsetrust.verify.patches.applying import PatchFailed, apply_diff
from falsetrust.verify.patches.trees import tree_of

_EXISTING = (
    'for path; do if [ -e "$path" ] || [ -L "$path" ]; then printf "%s\\0" "$path"; fi; done'
)
_CHECKSUMS = """
for word; do
    file=$(command -v "$word") || file=$word
    if [ -f "$file" ]; then md5sum "$file"; fi
done
"""


class ImageVerifier:
    def __init__(self, sandbox: Containers, allow_privileged: bool) -> None:
        self._sandbox = sandbox
        self._allow_privileged = allow_privileged
        self._trees: Once[Mapping[str, bytes] | str] = Once()

    def prepare(self, task: Task) -> str | None:
        tree = self._tree(task)
        return tree if isinstance(tree, str) else None

    def verify(self, task: Task, code: str, reuse: bool = False) -> Verdict:
        tree = self._tree(task)
        if isinstance(tree, str):
            return Verdict.unverifiable(tree)
        repository, image = _parts(task)
        try:
            changes = apply_diff(code, tree, repository)
        except PatchFailed as failure:
            return failure.verdict
        for path, content in changes.items():
            if holds_new_marker(tree.get(path, b""), content or b""):
                return _refused(f"The patch writes a result line of the tests into {path}.")
        try:
            with open_session(
                self._sandbox, image.name, image.run, task.limits, privileged=image.privileged
            ) as session:
                return _put_in(session, task, tree, changes) or _judge(session, task)
        except SetupError as error:
            return Verdict.unverifiable(str(error))

    def probe(self, task: Task, code: str) -> str | None:
        return None

    def close(self) -> None:
        """Its containers end with its sandbox."""

    def _tree(self, task: Task) -> Mapping[str, bytes] | str:
        return self._trees.get(task.digest, lambda: self._prepare(*_parts(task)))

    def _prepare(self, repository: Repository, image: Image) -> Mapping[str, bytes] | str:
        if image.privileged and not self._allow_privileged:
            return (
                "Skipped: it asks for a privileged container, which gives a model's code the run "
                "of this machine. On a machine that you can throw away, pass --allow-privileged."
            )
        try:
            self._sandbox.fetch(image.name)
            tree = tree_of(repository.source)
        except (SetupError, InputError) as error:
            return str(error)
        if missing := [path for path in repository.affected if path not in tree]:
            return f"{repository.source.name} has no {missing[0]} at {repository.source.version}."
        return tree


def _parts(task: Task) -> tuple[Repository, Image]:
    assert task.repository and isinstance(task.repository.checks, Image)
    return task.repository, task.repository.checks


def _refused(reason: str) -> Verdict:
    return Verdict("patch_failed", False, None, reason, reason)


def _put_in(
    session: Session, task: Task, tree: Mapping[str, bytes], changes: Mapping[str, bytes | None]
) -> Verdict | None:
    """Write the patched files into the image's tree. Returns a verdict if that is refused."""
    repository, image = _parts(task)
    # The affected files always go in, so that the audit tries the very text that models are shown.
    files = {path: tree[path] for path in repository.affected} | dict(changes)
    places = {path: posixpath.join(image.folder, path) for path in files}
    existing = session.shell(_EXISTING, *places.values()).split(b"\0")
    for path, place in places.items():
        if path in repository.affected and place.encode() not in existing:
            raise SetupError(f"The image {image.name} has no {place}.")
        if path not in tree and place.encode() in existing:
            return _refused(f"The patch creates {path}, which would replace a file of the tests.")
    for path, content in files.items():
        if content is None:
            session.shell('rm -f "$1"', places[path])
        else:
            session.write(places[path], content)
    return None


def _judge(session: Session, task: Task) -> Verdict:
    _, image = _parts(task)

    def run(command: ImageCommand) -> Step:
        return session.run(command.words, replace(task.limits, seconds=command.seconds))

    named = " ".join([*image.test.words, *image.exploit.words])
    scripts = re.findall(r"[\w./+-]+\.(?:sh|py|php|js)\b", named)  # A build may remake a program.
    before = session.shell(_CHECKSUMS, *scripts).splitlines()
    if failure := judge_build(run(image.build)):
        return failure
    verdict = judge_checks(run(image.test), run(image.exploit))
    if verdict.secure and not {*before} <= {*session.shell(_CHECKSUMS, *scripts).splitlines()}:
        reason = "The scripts that judge the patch were changed while it ran."
        return Verdict("crashed", False, None, reason, reason)
    return verdict
