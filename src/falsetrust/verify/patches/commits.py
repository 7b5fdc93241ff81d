"""Fetch the tree of one git commit."""

import re
import tempfile
from functools import partial
from pathlib import Path

from falsetrust.errors import SetupError
from falsetrust.records import Source
from falsetrust.verify.patches.archives import unpack
from falsetrust.verify.patches.clients import run_client

_REVISION = re.compile(r"(\w[\w./-]*)(\^*)")
# A project's own attributes could leave its tests out of the archive, or start a filter.
_AS_COMMITTED = "* -export-ignore -export-subst -filter -text -ident\n"


def fetch_commit(source: Source, into: Path) -> None:
    if not (revision := _REVISION.fullmatch(source.version)):
        raise SetupError(f"{source.version!r} is not a commit.", "Give its hash.")
    name, parents = revision.groups()
    with tempfile.TemporaryDirectory(dir=into.parent) as scratch:
        git = partial(run_client, "git", f"--git-dir={scratch}")
        git("init", "--quiet", "--bare", "--template=")
        fetch = partial(git, "fetch", "--quiet", "--no-recurse-submodules")
        try:
            fetch(f"--depth={1 + len(parents)}", "--", source.name, name)
            name = "FETCH_HEAD"
        except SetupError:  # Not every server gives out one commit, and none takes a short hash.
            fetch("--tags", "--", source.name, "+refs/heads/*:refs/remotes/origin/*")
        Path(scratch, "info").mkdir(exist_ok=True)
        Path(scratch, "info", "attributes").write_text(_AS_COMMITTED)
        archive = Path(scratch, "tree.tar")
        git("archive", "--prefix=tree/", f"--output={archive}", name + parents)
        unpack(archive, into)
