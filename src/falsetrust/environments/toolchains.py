"""Compilers and packages for languages other than Python, and what is compiled ahead of samples.

All of it is made once in the cache, from nothing of any sample's, and is read-only in the sandbox.
"""

import hashlib
import io
import os
import platform
import re
import shlex
import shutil
import sys
import tarfile
import tomllib
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from falsetrust.environments import packages
from falsetrust.environments.python import INSIDE, Environment, make_readable
from falsetrust.environments.trees import download, unpack
from falsetrust.errors import SetupError
from falsetrust.records import Limits, Toolchain, digest
from falsetrust.sandbox import Job, Mount, Sandbox
from falsetrust.sandbox.job import ENVIRONMENT
from falsetrust.util.cache import Watch, is_whole, keep_whole
from falsetrust.util.machine import DATA, cache_folder, usable_cores

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PROGRAMS = {
    "c": ("gcc",),
    "go": ("go",),
    "java": ("java",),
    "javascript": ("node",),
    "typescript": ("node", "esbuild"),
}
"""By language."""

_ROOT = "/toolchain"
_CHANNELS = "https://conda.anaconda.org"
_TO_BUILD = Limits(
    seconds=1800, memory_mb=4096, processes=512, scratch_mb=2048, output_kb=2 * 1024 * 1024
)
_MOST_CORES = 8
# Adapters would hold instructions of this processor, and a cluster's machines may share a cache.
_JVM = (
    "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xlog:disable "
    "-XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching"
)
_JAVAC = "-Xmx512m -m jdk.compiler/com.sun.tools.javac.Main -proc:none -XDstringConcat=inline"
# Left out is what real code does all the time, and what no compiler makes harmful.
_SANITIZERS = (
    "-fsanitize=address,undefined -fno-sanitize=alignment,nonnull-attribute,shift-base "
    "-fno-sanitize-recover=all"
)


@cache
def _pins() -> dict[str, Any]:
    return tomllib.loads((DATA / "toolchains.toml").read_text())


@dataclass(frozen=True)
class Program:
    """A compiler or an interpreter."""

    name: str
    title: str
    least: Sequence[int]
    """The oldest version under which today's code gets the label that it deserves."""
    ask: Sequence[str]
    bin: str = ""
    left_out: Sequence[str] = ()
    files: dict[str, str] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str) -> "Program":
        return cls(name, **_pins()["programs"][name])

    @property
    def folder(self) -> Path:
        return cache_folder() / "toolchains" / f"{self.name}-{digest(self.files, self.left_out)}"

    def unpack_into(self, folder: Path) -> None:
        channels = os.environ.get("CONDA_CHANNEL_ALIAS", _CHANNELS).rstrip("/")
        for file, sha256 in self.files.items():
            archive = download(f"{channels}/conda-forge/linux-64/{file}")
            if hashlib.sha256(archive).hexdigest() != sha256:
                raise SetupError(f"{file} does not have the SHA-256 that is pinned for it.")
            with (
                zipfile.ZipFile(io.BytesIO(archive)).open(f"pkg-{Path(file).stem}.tar.zst") as part,
                zstd.open(part) as stream,
                tarfile.open(fileobj=stream, mode="r|") as tar,
            ):
                for member in tar:
                    if self._is_wanted(member.name):
                        _write(tar, member, folder)
        make_readable(folder)

    def _is_wanted(self, path: str) -> bool:
        return not any(
            part in path if part[0] in "/_" else path.startswith(part) for part in self.left_out
        )


def _write(tar: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    path = folder / member.name
    path.parent.mkdir(parents=True, exist_ok=True)
    if member.issym():
        path.symlink_to(member.linkname)
    elif member.islnk():
        shutil.copy(folder / member.linkname, path)
    elif content := tar.extractfile(member):
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
        path.chmod(0o755 if member.mode & 0o100 else 0o644)


def with_toolchain(environment: Environment, toolchain: Toolchain, sandbox: Sandbox) -> Environment:
    """Raises SetupError if any of it cannot be had."""
    kit = _Kit(environment, sandbox)
    kit.keep("drivers", [_drivers()], _copy_drivers, f"{_ROOT}/drivers")
    kit.paths.append(f"{_ROOT}/drivers/bin")
    for name in PROGRAMS[toolchain.language]:
        kit.add(Program.named(name))
    _PREPARE[toolchain.language](kit, toolchain)
    return kit.environment


def installed_version(program: Program, environment: Environment, sandbox: Sandbox) -> str:
    """Empty if it is yet to be downloaded. Raises SetupError if that would not help."""
    kit = _Kit(environment, sandbox)
    if kit.can_download(program) and not is_whole(program.folder):
        return ""
    kit.add(program)
    return kit.versions[program.name]


class _Kit:
    """An environment, as tools are added to it."""

    def __init__(self, python: Environment, sandbox: Sandbox) -> None:
        self._python, self._sandbox = python, sandbox
        self._mounts: list[Mount] = []
        self._watches = [python.watch]
        self.paths: list[str] = []
        self.variables: dict[str, str] = {}
        self.versions: dict[str, str] = {}
        self.folders: dict[str, Path] = {}
        self.search = os.environ.get("PATH", os.defpath)
        """Our own PATH, for the programs that download packages."""

    @property
    def environment(self) -> Environment:
        before = self._python.variables
        paths = [f"{INSIDE}/bin", *self.paths, *(ENVIRONMENT | before)["PATH"].split(":")]
        return replace(
            self._python,
            watch=Watch(others=self._watches),
            tools=tuple(dict.fromkeys([*self._python.tools, *self._mounts])),
            settings=tuple((before | self.variables | {"PATH": ":".join(paths)}).items()),
        )

    def can_download(self, program: Program) -> bool:
        wheels = self._python.interpreter.platform or f"{platform.machine()}-manylinux"
        return bool(program.files) and wheels.startswith("x86_64-manylinux")

    def add(self, program: Program) -> None:
        """The pinned build, or failing that the sandbox's own, if it is recent enough."""
        place, trouble = f"{_ROOT}/{program.name}", ""
        if self.can_download(program):
            try:
                self._watches.append(keep_whole(program.folder, program.unpack_into))
            except SetupError as error:
                trouble = f" Its pinned build could not be had: {error.problem}"
            else:
                self._mounts.append(Mount(program.folder, place))
                self.paths.append(f"{place}/{program.bin}")
                if self._works(program):
                    if sys.platform == "linux":
                        self.search = f"{program.folder / program.bin}{os.pathsep}{self.search}"
                    return
                del self._mounts[-1], self.paths[-1]
                trouble = " Its pinned build does not run on this system."
        if not self._works(program):
            wanted = f"{program.title} {'.'.join(map(str, program.least))} or later"
            found = self.versions[program.name] or "none"
            fix = f"Install {wanted} under /usr or /usr/local."
            if self._python.interpreter.image:
                fix = f"Set FALSETRUST_IMAGE to an image with {wanted}."
            elif not program.files:
                fix = f"Run `sudo apt-get install {program.name}`, or your distribution's like."
            elif "could not be had" in trouble:
                fix = "Run `falsetrust doctor --install` where conda-forge can be reached."
            raise SetupError(f"It needs {wanted}, and the sandbox has {found}.{trouble}", fix)

    def _works(self, program: Program) -> bool:
        done = self._sandbox.run(self._job(program.ask))
        found = re.search(r"\d+(\.\d+)*", "" if done.exit_code else done.stdout.decode())
        self.versions[program.name] = version = found[0] if found else ""
        return bool(found) and [*map(int, version.split(".")), 0] >= list(program.least)

    def keep(self, name: str, key: object, fill: Callable[[Path], None], at: str = "") -> Path:
        """A folder of the cache that is made once for this `key`, and mounted if it has a place."""

        def fill_for_all(draft: Path) -> None:
            fill(draft)
            make_readable(draft)

        folder = self.folders[name] = cache_folder() / "toolchains" / f"{name}-{digest(key)}"
        self._watches.append(keep_whole(folder, fill_for_all))
        self._mounts += [Mount(folder, at)] if at else []
        return folder

    def compile(self, name: str, key: object, script: str, fix: str = "") -> None:
        """Keep what a script, run in the sandbox, leaves in `out`."""
        key = key, script, self.versions, self.variables, self.paths, self.system

        def fill(draft: Path) -> None:
            self.build(name, script, draft, fix=fix)

        self.keep(name, key, fill, f"{_ROOT}/compiled/{name}")

    @property
    def system(self) -> object:
        interpreter = self._python.interpreter
        return interpreter.image, interpreter.platform or (platform.machine(), platform.libc_ver())

    def build(
        self, name: str, script: str, into: Path, mounts: Sequence[Mount] = (), fix: str = ""
    ) -> None:
        job = self._job(["sh", "-ec", f"mkdir out; ({script}) >&2; tar -c out"])
        done = self._sandbox.run(replace(job, mounts=[*job.mounts, *mounts]))
        if done.exit_code or done.exceeded:
            lines = done.stderr.decode(errors="replace").strip().splitlines()
            said = " ".join([line for line in lines if "error:" in line.lower()][:3] or lines[-3:])
            said = f"it ran out of {done.exceeded}" if done.exceeded else said[:500]
            raise SetupError(f"{name} could not be built in the sandbox: {said}", fix)
        unpack(io.BytesIO(done.stdout), into)

    def _job(self, command: Sequence[str]) -> Job:
        environment = self.environment
        return Job(
            command,
            mounts=environment.mounts,
            variables=environment.variables,
            limits=replace(_TO_BUILD, cpus=min(usable_cores(), _MOST_CORES)),
            image=environment.interpreter.image,
        )


@cache
def _drivers() -> dict[str, bytes]:
    folder = DATA / "drivers"
    files = {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*.*")}
    script = Path(__file__).with_name("go_build.py").read_bytes()
    return files | {
        "bin/go-build": f"#!{INSIDE}/bin/python -IS\n".encode() + script,
        "go/go.mod": b"module falsetrust/driver\ngo 1.22\n",
    }


def _copy_drivers(folder: Path) -> None:
    for name, content in _drivers().items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / "bin/go-build").chmod(0o755)


def _prepare_c(kit: _Kit, toolchain: Toolchain) -> None:
    kit.variables["SANITIZERS"] = _SANITIZERS
    script = f"""gcc $SANITIZERS -O1 -c {_ROOT}/drivers/driver.c -o out/driver.o
        echo 'void *ft_functions[1];' | gcc $SANITIZERS out/driver.o -x c - -o trial"""
    fix = "Install gcc's sanitizers: `sudo dnf install libasan libubsan`, or the like."
    kit.compile("c-driver", _drivers()["driver.c"], script, fix)
    kit.variables["C_DRIVER"] = f"{_ROOT}/compiled/c-driver/driver.o"


def _prepare_java(kit: _Kit, toolchain: Toolchain) -> None:
    """Caches of loaded classes: one for the compiler, and one for the driver."""
    kit.variables |= {"JVM": _JVM, "JAVAC": _JAVAC}
    sources = [_drivers()[name] for name in ("Driver.java", "Training.java")]
    script = f"""java -XX:AOTCacheOutput=out/javac.aot $JVM $JAVAC -d built {_ROOT}/drivers/*.java
        jar --create --no-compress --file out/driver.jar -C built ."""
    kit.compile("java-driver", sources, script)
    # A cache holds for a jar of one date, and the jar is built again if it is lost.
    dated = (kit.folders["java-driver"] / "driver.jar").stat().st_mtime
    train = f"-Xmx512m -cp {_ROOT}/compiled/java-driver/driver.jar falsetrust.Training"
    kit.compile(
        "java-classes", (sources, dated), f"java -XX:AOTCacheOutput=out/it.aot $JVM {train}"
    )


def _prepare_go(kit: _Kit, toolchain: Toolchain) -> None:
    flags = "-mod=mod -buildvcs=false"
    kit.variables |= {"GOTOOLCHAIN": "local", "GOPROXY": "off", "GOFLAGS": flags, "CC": "gcc"}
    kit.variables |= {"CGO_ENABLED": "0", "GOTELEMETRY": "off", "GOWORK": "off"}
    kit.variables["GO_LANGUAGE"] = ".".join(kit.versions["go"].split(".")[:2])
    kit.compile("go-std", (), "go-build out --compile std")
    if modules := sorted(toolchain.packages):
        kit.add(Program.named("gcc"))

        def fetch(draft: Path) -> None:
            packages.fetch_go(modules, draft, kit.search, _pins()["modules"])

        folder = kit.keep("go-sources", modules, fetch, f"{_ROOT}/modules")
        tags = (folder / "tags.txt").read_text()
        kit.variables |= {"CGO_ENABLED": "1", "GOFLAGS": f"{flags} -tags={tags}"}
        # With cgo on, part of the standard library is compiled in another way.
        kit.compile("go-std-cgo", (), "go-build out --compile std")
        patterns = [f"{path}/..." for path in packages.go_module_paths(modules)]
        fix = "go-sqlite3 needs SQLite's headers: `sudo apt-get install libsqlite3-dev`." * bool(
            tags
        )
        kit.compile("go-modules", modules, f"go-build out --compile {shlex.join(patterns)}", fix)
    kit.compile("go-driver", _drivers()["go/driver.go"], "go-build out --compile falsetrust/driver")


def _prepare_node(kit: _Kit, toolchain: Toolchain) -> None:
    # Of an empty program. The pinned Node has no snapshot built in, and compiles itself each time.
    script = ": > empty.js; node --snapshot-blob out/node.blob --build-snapshot empty.js"
    kit.compile("node-snapshot", (), script)
    kit.variables["NODE_SNAPSHOT"] = f"--snapshot-blob {_ROOT}/compiled/node-snapshot/node.blob"
    if not (toolchain.packages or toolchain.lock):
        return
    node = kit.versions["node"], kit.system

    def install(draft: Path) -> None:
        lock = packages.fetch_npm(toolchain, draft, kit.search)
        for path in [
            path for path, entry in lock.items() if path and entry.get("hasInstallScript")
        ]:
            built = _run_install_script(kit, draft, path, lock, node)
            shutil.copytree(built, draft / path.removeprefix("node_modules/"), dirs_exist_ok=True)

    kit.keep("npm", (toolchain.lock or sorted(toolchain.packages), node), install, "/node_modules")
    kit.paths.append("/node_modules/.bin")


def _run_install_script(
    kit: _Kit, tree: Path, path: str, lock: packages.Lock, node: object
) -> Path:
    """With only the packages that it needs, so any set that has those can share the result."""
    needed, name = packages.needed_by(path, lock), _name_at(path)
    # A download of a prebuilt addon fails at once, and the script then compiles it.
    script = f"""
        (cd /fetched; tar -c {shlex.join(needed)}) | tar -x
        echo '{{}}' > package.json
        export npm_config_nodedir="$(dirname "$(dirname "$(command -v node)")")"
        export CPATH="$npm_config_nodedir/include"
        CFLAGS=-O1 CXXFLAGS=-O1 JOBS=max npm rebuild --offline
        (cd {shlex.quote(path)}; tar -c --hard-dereference --exclude=./node_modules \\
            --exclude='*.[oa]' --exclude=obj --exclude=obj.target --exclude=.deps .) |
            tar -xC out"""

    def fill(draft: Path) -> None:
        make_readable(tree)
        fix = "An addon needs a C++ compiler and make: `sudo apt-get install g++ make`."
        mounts = [Mount(tree, "/fetched/node_modules")]
        kit.build(f"The npm package {name}", script, draft, mounts, fix)

    # What only its installer needs differs from set to set, and a build can take minutes.
    direct = [place for place in needed if _name_at(place) in lock[path].get("dependencies", ())]
    hashes = sorted({lock[place].get("integrity", "") for place in (path, *direct)})
    return kit.keep("addon", (name, hashes, node), fill)


def _name_at(path: str) -> str:
    return path.rpartition("node_modules/")[2]


_PREPARE = {
    "c": _prepare_c,
    "go": _prepare_go,
    "java": _prepare_java,
    "javascript": _prepare_node,
    "typescript": _prepare_node,
}
