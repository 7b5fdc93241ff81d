"""npm packages and Go modules, fetched through the user's own mirrors. None of their code runs."""

import json
import os
import re
import shutil
import ssl
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from falsetrust.environments.trees import NPM_OPTIONS, Tree
from falsetrust.errors import SetupError
from falsetrust.records import Source, Toolchain
from falsetrust.util.programs import program_output

Lock = dict[str, dict[str, Any]]
"""npm's entries, by the path of each package."""

_FROM_REGISTRY = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*(@[\w.+^~<>=*| -]+)?(?<!\.tgz)")
_GO_RELEASE = re.compile(r"(\w[\w.~-]*(?:/\w[\w.~-]*)*)@(v\d[\w.+-]*)")
_NEEDS = ("dependencies", "optionalDependencies", "peerDependencies")


def fetch_npm(toolchain: Toolchain, into: Path, search: str) -> Lock:
    """Fill `into` as a node_modules folder. `search` is the PATH on which to find npm."""
    with tempfile.TemporaryDirectory(dir=into.parent) as scratch:
        folder = Path(scratch)
        # conda-forge's Node looks for certificates where it was built.
        variables = {"PATH": search, "SSL_CERT_FILE": ssl.get_default_verify_paths().cafile or ""}
        options = (f"--prefix={folder}", "--os=linux", "--libc=glibc", *NPM_OPTIONS)
        npm = partial(program_output, "npm", *options, folder=folder, variables=variables)
        if toolchain.lock:
            root = _checked(json.loads(toolchain.lock)["packages"]).get("", {})
            wanted = {key: root[key] for key in (*_NEEDS, "devDependencies") if key in root}
            (folder / "package.json").write_text(json.dumps(wanted))
            (folder / "package-lock.json").write_text(toolchain.lock)
            npm("ci", "--include=dev")
        else:
            for package in toolchain.packages:
                if not _FROM_REGISTRY.fullmatch(package):
                    raise SetupError(f"{package!r} is not a package of npm's registry.")
            npm("install", "--package-lock", "--", *toolchain.packages)
        lock = _checked(json.loads((folder / "package-lock.json").read_bytes())["packages"])
        installed = {path: entry for path, entry in lock.items() if (folder / path).is_dir()}
        (folder / "node_modules").replace(into)
    return installed


def _checked(lock: Lock) -> Lock:
    """A stranger's lock could name a folder of this machine, which a sample would then see."""
    for path, entry in lock.items():
        is_inside = path.startswith("node_modules/") and ".." not in path.split("/")
        is_remote = entry.get("resolved", "https:").startswith(("https:", "http:"))
        is_pinned = "integrity" in entry or entry.get("inBundle")
        if path and not (is_inside and is_remote and is_pinned):
            raise SetupError(
                f"npm's lock has {path!r}, which is not a release with a hash.",
                "Use only packages of the registry.",
            )
    return lock


def needed_by(path: str, lock: Lock) -> list[str]:
    """A package and all that it can load. npm's own node-gyp takes the place of any other."""
    found = [path]
    for place in found:
        for name in sorted({name for key in _NEEDS for name in lock[place].get(key, ())}):
            folders = [f"{folder}/".removeprefix("./") for folder in (place, *Path(place).parents)]
            paths = (f"{folder}node_modules/{name}" for folder in folders)
            nearest = next((one for one in paths if one in lock), None)
            if nearest and nearest not in found and name != "node-gyp":
                found.append(nearest)
    return found


def go_module_paths(packages: Sequence[str]) -> list[str]:
    for package in packages:
        if not _GO_RELEASE.fullmatch(package):
            raise SetupError(f"{package!r} is not a Go module's release.", "Write PATH@VERSION.")
    return [package.partition("@")[0] for package in packages]


def fetch_go(packages: Sequence[str], into: Path, search: str, spare: Mapping[str, Any]) -> None:
    """Put each module under its path, and list them. `spare` names archives at Debian."""
    paths, tags = go_module_paths(packages), []
    try:
        paths = _from_proxy(packages, into, search)
    except SetupError as error:
        if not spare.keys() >= set(paths):
            raise SetupError(
                f"The Go modules could not be downloaded: {error}", "Check GOPROXY."
            ) from None
        for path in paths:
            entry = spare[path]
            paths += [need for need in entry.get("needs", []) if need not in paths]
            tags += entry.get("tags", [])
            tree = Tree(Source("debian", entry["name"], entry["version"], entry["sha256"]))
            _copy_module(tree.folder, path, into)
    (into / "modules.txt").write_text("\n".join(sorted(paths)))
    (into / "tags.txt").write_text(",".join(tags))


def _from_proxy(packages: Sequence[str], into: Path, search: str) -> list[str]:
    """Go's choice of versions is fixed by those given, and its checksum database pins each."""
    with tempfile.TemporaryDirectory(dir=into.parent) as scratch:
        folder = Path(scratch)
        variables = {"PATH": search, "GOTOOLCHAIN": "local", "GOVCS": "*:off", "GOWORK": "off"}
        variables |= {"GOMODCACHE": f"{folder}/cache", "GOFLAGS": "-mod=mod -modcacherw"}
        go = partial(program_output, "go", folder=folder, variables={**variables, "GOROOT": ""})
        required = "".join(f"require {package.replace('@', ' ')}\n" for package in packages)
        (folder / "go.mod").write_text(f"module program\ngo 1.21\n{required}")
        go("mod", "download", "all")
        listed = go("list", "-m", "-f", "{{if not .Main}}{{.Path}} {{.Dir}}{{end}}", "all")
        places = dict(line.split(" ", 1) for line in listed.splitlines() if line)
        for path, place in places.items():
            _copy_module(Path(place), path, into)
    return list(places)


def _copy_module(source: Path, path: str, into: Path) -> None:
    """Its go.mod keeps only the version of the language: the program's names all the modules."""
    left_out = shutil.ignore_patterns("testdata", "*_test.go", "go.mod")
    shutil.copytree(source, into / path, ignore=left_out, dirs_exist_ok=True)
    for folder, _, _ in os.walk(into / path):
        os.chmod(folder, 0o755)
    own = (source / "go.mod").read_text(errors="replace") if (source / "go.mod").exists() else ""
    version = re.search(r"(?m)^go 1\.\d+", own)
    (into / path / "go.mod").write_text(f"module {path}\n{version[0] if version else ''}\n")
