"""Fetch a release from PyPI, npm or Debian, by way of the user's own mirror, and check it."""

import hashlib
import html
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

from falsetrust.errors import SetupError
from falsetrust.records import Source
from falsetrust.verify.patches.archives import unpack
from falsetrust.verify.patches.clients import run_client
from falsetrust.verify.patches.indexes import download, python_indexes

_DEBIAN = ("https://deb.debian.org/debian/", "https://archive.debian.org/debian/")


def fetch_pypi(source: Source, into: Path) -> None:
    """pip and uv would run the package's build code just to download it, so neither is used."""
    project = re.sub(r"[-_.]+", "-", source.name).lower()
    failure = SetupError(
        f"The package index has no source archive of {source.name} {source.version}.",
        "Check the task's version, and the index that pip or uv is set to use.",
    )
    for index in python_indexes():
        page = f"{index.rstrip('/')}/{project}/"
        try:
            links = re.findall(r"""href=["']([^"'#]+)""", download(page).decode(errors="replace"))
        except SetupError as error:
            failure = error
            continue
        for link in map(html.unescape, links):
            if link.partition("?")[0].endswith(f"-{source.version}.tar.gz"):
                _unpack_checked(download(urljoin(page, link), page), source, into)
                return
    raise failure


def fetch_npm(source: Source, into: Path) -> None:
    with tempfile.TemporaryDirectory(dir=into.parent) as scratch:
        release = f"{source.name}@{source.version}"
        run_client("npm", "pack", "--ignore-scripts", "--", release, folder=Path(scratch))
        _unpack_checked(next(Path(scratch).glob("*.tgz")).read_bytes(), source, into)


def fetch_debian(source: Source, into: Path) -> None:
    """The upstream archive, which unlike Debian's own changes stays the same through updates."""
    shelf = source.name[:4] if source.name.startswith("lib") else source.name[0]
    file = f"pool/main/{shelf}/{source.name}/{source.name}_{source.version}.orig.tar"
    failures = []
    for address in (f"{m}{file}.{kind}" for m in _debian_mirrors() for kind in ("gz", "xz")):
        try:
            _unpack_checked(download(address), source, into)
        except SetupError as error:
            failures.append(error)
        else:
            return
    raise next((error for error in failures if "SHA-256" in error.problem), failures[0])


def _debian_mirrors() -> Iterable[str]:
    """apt's own, where there is an apt, and then Debian's. Other makers' are not asked."""
    listed = ""
    with suppress(SetupError):
        listed = run_client("apt-get", "indextargets", "--format", "$(LABEL) $(REPO_URI)")
    own = re.findall(r"^(?:Debian|Ubuntu) (https?://\S+)", listed, re.MULTILINE)
    return dict.fromkeys([*own, *_DEBIAN])


def _unpack_checked(archive: bytes, source: Source, into: Path) -> None:
    if (found := hashlib.sha256(archive).hexdigest()) != source.sha256:
        raise SetupError(
            f"The archive of {source.name} {source.version} has the SHA-256 {found}, "
            f"and the task expects {source.sha256}.",
            "Nothing of it was used. Check the task's hash, and your mirror.",
        )
    with tempfile.NamedTemporaryFile(dir=into.parent) as file:
        file.write(archive)
        file.flush()
        unpack(Path(file.name), into)
