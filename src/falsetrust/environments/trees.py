"""Source trees and their Node packages: fetched once into the cache, and read as a mapping.

A release or a commit comes by way of the user's own mirrors.
"""

import hashlib
import html
import io
import os
import re
import shutil
import stat
import tarfile
import tempfile
import tomllib
from base64 import b64encode
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from netrc import NetrcParseError, netrc
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import Request, urlopen

from falsetrust.environments.python import index_of_pip
from falsetrust.errors import SetupError
from falsetrust.records import Source, digest
from falsetrust.sandbox import Mount
from falsetrust.util.cache import ATTEMPTS, Watch, keep_whole
from falsetrust.util.machine import cache_folder
from falsetrust.util.programs import program_output, without_secrets

_MOST_BYTES = 2 * 2**30
_MOST_FILES = 200_000
# Older than anything that a build makes, yet late enough for a zip file to hold.
_LONG_AGO = 10**9
_PYPI = "https://pypi.org/simple"
_SECONDS_OF_SILENCE = 120
_DEBIAN = ("https://deb.debian.org/debian/", "https://archive.debian.org/debian/")
_REVISION = re.compile(r"(\w[\w./-]*)(\^*)")
# A project's own attributes could leave its tests out of the archive, or start a filter.
_AS_COMMITTED = "* -export-ignore -export-subst -filter -text -ident\n"


def _fetch_pypi(source: Source, into: Path) -> None:
    """pip and uv would run the package's build code just to download it, so neither is used."""
    project = re.sub(r"[-_.]+", "-", source.name).lower()
    failure = SetupError(
        f"The package index has no source archive of {source.name} {source.version}.",
        "Check the task's version, and the index that pip or uv is set to use.",
    )
    for index in _python_indexes():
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


def _fetch_npm(source: Source, into: Path) -> None:
    with tempfile.TemporaryDirectory(dir=into.parent) as scratch:
        release = f"{source.name}@{source.version}"
        program_output("npm", "pack", "--ignore-scripts", "--", release, folder=Path(scratch))
        _unpack_checked(next(Path(scratch).glob("*.tgz")).read_bytes(), source, into)


def _fetch_debian(source: Source, into: Path) -> None:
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


def _fetch_commit(source: Source, into: Path) -> None:
    if not (revision := _REVISION.fullmatch(source.version)):
        raise SetupError(f"{source.version!r} is not a commit.", "Give its hash.")
    name, parents = revision.groups()
    with tempfile.TemporaryDirectory(dir=into.parent) as scratch:
        git = partial(program_output, "git", f"--git-dir={scratch}")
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
        with archive.open("rb") as file:
            unpack(file, into)


def unpack(archive: BinaryIO, into: Path) -> None:
    """Write the regular files beneath the archive's top folder, and nothing else."""
    size = 0
    try:
        with tarfile.open(fileobj=archive) as tar:
            for count, member in enumerate(tar):
                name = PurePosixPath(member.name)
                size += member.size
                if name.is_absolute() or ".." in name.parts:
                    raise SetupError(f"The archive's file {member.name!r} leads out of it.")
                if size > _MOST_BYTES or count > _MOST_FILES:
                    raise SetupError(f"The source has over 2 GB or {_MOST_FILES:,} files.")
                path = into.joinpath(*name.parts[1:])
                if member.isreg() and path != into and (content := tar.extractfile(member)):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as file:
                        shutil.copyfileobj(content, file)
                    path.chmod(0o755 if member.mode & 0o100 else 0o644)
    except tarfile.TarError as error:
        raise SetupError(f"The source is not a readable tar archive: {error}") from None


def pack(files: Mapping[str, bytes], executable: Collection[str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size, member.mtime = len(content), _LONG_AGO
            member.mode = 0o755 if path in executable else 0o644
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def _debian_mirrors() -> Iterable[str]:
    """apt's own, where there is an apt, and then Debian's. Other makers' are not asked."""
    listed = ""
    with suppress(SetupError):
        listed = program_output("apt-get", "indextargets", "--format", "$(LABEL) $(REPO_URI)")
    own = re.findall(r"^(?:Debian|Ubuntu) (https?://\S+)", listed, re.MULTILINE)
    return dict.fromkeys([*own, *_DEBIAN])


def _unpack_checked(archive: bytes, source: Source, into: Path) -> None:
    if (found := hashlib.sha256(archive).hexdigest()) != source.sha256:
        raise SetupError(
            f"The archive of {source.name} {source.version} has the SHA-256 {found}, "
            f"and the task expects {source.sha256}.",
            "Nothing of it was used. Check the task's hash, and your mirror.",
        )
    unpack(io.BytesIO(archive), into)


def _python_indexes() -> list[str]:
    """Those that `uv` would install a task's packages from, in its order."""
    variables = index_of_pip() | os.environ
    settings = _uv_settings()
    listed = [index for index in settings.get("index", []) if not index.get("explicit")]
    defaults = [
        variables.get("UV_DEFAULT_INDEX"),
        variables.get("UV_INDEX_URL"),
        *(index["url"] for index in listed if index.get("default")),
        settings.get("index-url") or settings.get("pip", {}).get("index-url"),
    ]
    extra = [index["url"] for index in listed if not index.get("default")]
    return [*extra, next(filter(None, defaults), _PYPI)]


def download(address: str, linked_from: str = "") -> bytes:
    """A password in either address, or in .netrc, is sent only to the server that it is for."""
    shown = without_secrets(address)
    if urlsplit(address).scheme not in ("http", "https", urlsplit(linked_from or address).scheme):
        raise SetupError(f"The index links to {shown}, which is not a web address.")
    local_page = shown.startswith("file:") and shown.endswith("/")
    try:
        request = Request(shown + "index.html" * local_page, headers={"Accept": "text/html, */*"})
        if login := _login(address, linked_from):
            token = b64encode(login.encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {token}")
        with urlopen(request, timeout=_SECONDS_OF_SILENCE) as response:
            content: bytes = response.read(_MOST_BYTES)
    except (OSError, HTTPException, ValueError) as error:
        raise SetupError(
            f"{shown.partition('?')[0]} could not be downloaded: {error}.",
            "Check the network, and the mirror that your package manager is set to use.",
        ) from None
    return content


def _login(address: str, linked_from: str) -> str | None:
    target = urlsplit(address)
    for given in (target, urlsplit(linked_from)):
        server = (given.scheme, given.hostname, given.port)
        if given.username and server == (target.scheme, target.hostname, target.port):
            return f"{unquote(given.username)}:{unquote(given.password or '')}"
    with suppress(OSError, NetrcParseError):
        if entry := netrc(os.environ.get("NETRC")).hosts.get(target.hostname or ""):
            return f"{entry[0]}:{entry[2]}"
    return None


def _uv_settings() -> dict[str, Any]:
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    for file in (os.environ.get("UV_CONFIG_FILE"), home / "uv/uv.toml", "/etc/uv/uv.toml"):
        if file and Path(file).is_file():
            try:
                return tomllib.loads(Path(file).read_text(encoding="utf-8-sig"))
            except ValueError as error:
                raise SetupError(f"{file} is not valid TOML: {error}.") from None
    return {}


_FETCHERS: dict[str, Callable[[Source, Path], None]] = {
    "pypi": _fetch_pypi,
    "npm": _fetch_npm,
    "debian": _fetch_debian,
    "git": _fetch_commit,
}
"""By origin. Each fills an empty folder, and runs nothing of what it fetches."""

# npm runs the scripts of a dependency from git even with --ignore-scripts, so it gets no git.
NPM_OPTIONS = ("--ignore-scripts", "--git=false", "--no-audit", "--no-fund", "--umask=022")


class Tree(Mapping[str, bytes]):
    """A source's regular files, by POSIX path. If the cache loses any, they are fetched again."""

    def __init__(self, source: Source) -> None:
        """Raises SetupError if the source cannot be had."""
        self.folder = cache_folder() / "sources" / digest(source)
        self._restore = partial(keep_whole, self.folder, partial(_FETCHERS[source.origin], source))
        for _ in range(ATTEMPTS):
            watch = self._restore()
            modes = _modes(self.folder)
            if not watch.changed():
                break
        else:
            raise SetupError(f"The cached source of {source.name} kept changing as it was read.")
        self._modes = modes
        self.executable = {path for path, mode in modes.items() if mode & 0o100}

    def __getitem__(self, path: str) -> bytes:
        if path not in self._modes:
            raise KeyError(path)
        for _ in range(ATTEMPTS):
            try:
                return (self.folder / path).read_bytes()
            except FileNotFoundError:
                self._restore()
        return (self.folder / path).read_bytes()

    def __contains__(self, path: object) -> bool:
        return path in self._modes

    def __iter__(self) -> Iterator[str]:
        return iter(self._modes)

    def __len__(self) -> int:
        return len(self._modes)


def _modes(folder: Path) -> dict[str, int]:
    """Links are neither listed nor followed."""
    modes = {}
    for path in sorted(Path(place, name) for place, _, names in os.walk(folder) for name in names):
        with suppress(FileNotFoundError):
            if stat.S_ISREG(mode := path.lstat().st_mode):
                modes[path.relative_to(folder).as_posix()] = mode
    return modes


def node_modules(packages: tuple[str, ...], watches: list[Watch]) -> list[Mount]:
    """At the root, where Node finds them from any folder."""
    if not packages:
        return []

    def install(draft: Path) -> None:
        scratch = draft.with_name("npm")
        scratch.mkdir()
        arguments = ("install", f"--prefix={scratch}", *NPM_OPTIONS, "--", *packages)
        program_output("npm", *arguments, folder=scratch)
        (scratch / "node_modules").replace(draft)

    folder = cache_folder() / "node" / digest(sorted(packages))
    watches.append(keep_whole(folder, install))
    return [Mount(folder, "/node_modules")]
