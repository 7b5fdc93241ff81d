"""Runs inside the sandbox: what stands in for one of BaxBench's containers.

It has its own processes and its own writable root folder, and its user is called root, because the
exploits count on all three. Its first process serves the tests, and runs no code of theirs.
"""

import ctypes
import io
import marshal
import os
import select
import shlex
import shutil
import signal
import stat
import struct
import subprocess
import tarfile
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from falsetrust.sandbox import forking
else:
    import _forking as forking

_MOUNTS, _USER, _PID = 0x20000, 0x10000000, 0x20000000
_NOSUID_NODEV, _NOEXEC, _BIND_ALL, _DETACH = 0x6, 0x8, 0x5000, 2
_STAGE = "/dev/shm"
_FOLDERS = ("bin", "home", "media", "mnt", "opt", "proc", "root", "run", "srv", "tmp", "var/tmp")
_PAGE = os.sysconf("SC_PAGE_SIZE")
_LOOK_EVERY = 0.2
_OUTPUT_KEPT = 4096
_SECONDS_FOR_A_COMMAND = 300
_CHANGES_OF_USER = {
    "x86_64": (92, 93, 94, 105, 106, 113, 114, 116, 117, 119, 260),
    "aarch64": (54, 55, 143, 144, 145, 146, 147, 149, 159),
}
"""The system calls of the chown, setuid, setgid and setgroups families."""
_PR_SET_SECCOMP, _FILTER = 22, 2

_libc = ctypes.CDLL(None, use_errno=True)


def start(job: dict[str, Any], line: Connection) -> int:
    """Fork the first process of a new container, which answers on `line`. Killing it ends all."""
    own_pids = os.open("/proc/self/ns/pid", os.O_RDONLY)
    _check(_libc.unshare(_PID))
    if not (first := os.fork()):
        try:
            # The service must inherit nothing that leads back to the tests or their results.
            os.dup2(2, 1)
            os.closerange(3, line.fileno())
            os.closerange(line.fileno() + 1, 1024)
            _enter(job)
            _Container(job).serve(line)
        except BaseException as error:
            os.write(2, f"The container failed: {error!r}\n".encode())
        finally:
            os._exit(1)
    _check(_libc.setns(own_pids, _PID))
    os.close(own_pids)
    return first


def _enter(job: dict[str, Any]) -> None:
    _check(_libc.unshare(_MOUNTS))
    _mount("tmpfs", _STAGE, "tmpfs", _NOSUID_NODEV, f"size={job['disk_mb']}m,mode=755")
    os.chdir(_STAGE)
    for folder in (*_FOLDERS, "var/log", "var/lib"):
        os.makedirs(folder)
    for path in ("/sbin", "/lib", "/lib32", "/lib64"):
        if os.path.islink(path):
            os.symlink(os.readlink(path), f".{path}")
        elif os.path.exists(path):
            _bind(path, path)
    for source, target in [("/usr", "/usr"), ("/etc", "/etc"), *job["mounts"]]:
        _bind(source, target)
    os.makedirs("dev/shm")
    for name in ("null", "zero", "full", "random", "urandom", "tty"):
        _bind(f"/dev/{name}", f"/dev/{name}")
    for name, number in (("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")):
        os.symlink(f"/proc/self/fd{number}", f"dev/{name}")
    # One exploit overwrites /bin/bash, so that must be a file of the container's own.
    programs = "/usr/bin" if os.path.islink("/bin") else "/opt/bin"
    _bind("/bin", programs)
    for name in os.listdir("/bin"):
        if name == "bash":
            shutil.copy("/bin/bash", "bin/bash")
        else:
            os.symlink(f"{programs}/{name}", f"bin/{name}")
    _fill_local_programs(job["variables"]["PATH"])
    for name, (content, mode) in job["files"].items():
        _write(f".{job['workdir']}/{name}", content, mode)
    os.makedirs(f".{job['workdir']}", exist_ok=True)
    _mount("proc", "proc", "proc", _NOSUID_NODEV | _NOEXEC)
    _check(_libc.pivot_root(b".", b"."))
    _check(_libc.umount2(b".", _DETACH))
    os.chdir(job["workdir"])
    user, group = os.getuid(), os.getgid()
    forking.allow_tracing(True)
    _check(_libc.unshare(_USER))
    for name, text in (
        ("setgroups", "deny"),
        ("uid_map", f"0 {user} 1"),
        ("gid_map", f"0 {group} 1"),
    ):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    forking.confine(own_ipc=True)
    forking.allow_tracing(False)
    _ignore_changes_of_user()
    # Process 1 gets a signal from inside only if it has a handler for it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _ignore_changes_of_user() -> None:
    """There is one user here, and a service that gives up root must not fail for its care."""
    steps = [(0x20, 0, 0, 0)]  # Load the call's number.
    for call in _CHANGES_OF_USER.get(os.uname().machine, ()):
        steps += [(0x15, 0, 1, call), (0x06, 0, 0, 0x00050000)]  # If it is this, answer 0.
    steps.append((0x06, 0, 0, 0x7FFF0000))  # Otherwise leave it to the sandbox's own filter.
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    header = struct.pack("HP", len(steps), ctypes.addressof(program))
    _check(_libc.prctl(_PR_SET_SECCOMP, _FILTER, header, 0, 0))


def _fill_local_programs(search: str) -> None:
    """The images have Node and tsc there, and a careful service gives its children a short PATH."""
    local, moved = "/usr/local/bin", "/opt/local"
    if not os.path.isdir(local):
        return
    _bind(local, moved)
    _mount("tmpfs", f".{local}", "tmpfs", _NOSUID_NODEV, "size=1m,mode=755")
    found = {name: moved for name in os.listdir(local) if not os.path.lexists(f"bin/{name}")}
    for folder in reversed(search.partition(":/usr/bin")[0].split(":")):
        with suppress(FileNotFoundError):
            found |= dict.fromkeys(os.listdir(f".{folder}"), folder)
    for name, folder in found.items():
        target = f"{folder}/{name}"
        if folder == moved and os.path.islink(f"{local}/{name}"):
            target = os.readlink(f"{local}/{name}")
        os.symlink(target, f".{local}/{name}")


class _Container:
    def __init__(self, job: dict[str, Any]) -> None:
        self._job = job
        self._output = b""
        self._pipe, self._writing = os.pipe()
        self._main = 0
        self._ending: str | None = None
        self._killed_for_memory = False

    def serve(self, line: Connection) -> NoReturn:
        looked = 0.0
        while True:
            ready = select.select([line.fileno(), self._pipe], [], [], _LOOK_EVERY)[0]
            if self._pipe in ready:
                self._output = (self._output + os.read(self._pipe, 65536))[-_OUTPUT_KEPT:]
            if time.monotonic() - looked >= _LOOK_EVERY:
                looked = time.monotonic()
                self._limit_memory()
            self._reap()
            if line.fileno() in ready:
                method, *arguments = marshal.loads(line.recv_bytes())
                answer: tuple[str | None, Any]
                try:
                    answer = (None, getattr(self, method)(*arguments))
                except (OSError, ValueError, tarfile.TarError) as error:
                    answer = (str(error), None)
                line.send_bytes(marshal.dumps(answer))

    def run(self, command: str) -> None:
        """Start the command that the container lives for."""
        streams = [(os.POSIX_SPAWN_DUP2, self._writing, number) for number in (1, 2)]
        self._main = os.posix_spawn(
            "/bin/sh",
            ["/bin/sh", "-c", command],
            self._job["variables"],
            file_actions=[(os.POSIX_SPAWN_OPEN, 0, "/dev/null", os.O_RDONLY, 0), *streams],
            setsid=True,
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
        )

    def state(self) -> tuple[str | None, str]:
        """How it ended (`memory`, or its exit code), or None while it runs; and its last output."""
        while select.select([self._pipe], [], [], 0)[0] and self._ending:
            self._output = (self._output + os.read(self._pipe, 65536))[-_OUTPUT_KEPT:]
        return self._ending, self._output.decode(errors="replace")

    def execute(self, command: str | list[str], stdout: bool, stderr: bool) -> tuple[int, bytes]:
        if self._ending:
            raise ValueError("The container is not running.")
        try:
            done = subprocess.run(
                shlex.split(command) if isinstance(command, str) else command,
                env=self._job["variables"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE if stdout else subprocess.DEVNULL,
                stderr=subprocess.STDOUT if stderr else subprocess.DEVNULL,
                timeout=_SECONDS_FOR_A_COMMAND,
            )
        except (FileNotFoundError, PermissionError) as error:
            return 126, str(error).encode()
        return done.returncode, done.stdout or b""

    def put(self, folder: str, archive: bytes) -> None:
        with tarfile.open(fileobj=io.BytesIO(archive)) as members:
            for member in members:
                path = os.path.join(folder, member.name.lstrip("/"))
                if member.isdir():
                    os.makedirs(path, exist_ok=True)
                elif member.isfile() and (content := members.extractfile(member)):
                    with suppress(FileNotFoundError):
                        os.unlink(path)
                    _write(path, content.read(), member.mode)

    def get(self, path: str) -> bytes:
        """A tar archive of a file or folder, less whatever is this machine's."""
        path = os.path.normpath(os.path.join("/", path))
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as members:
            for place in [path, *_own_files(path)]:
                members.add(place, os.path.relpath(place, os.path.dirname(path)), recursive=False)
        return archive.getvalue()

    def built(self) -> dict[str, tuple[bytes, int]]:
        """The files of the working folder."""
        files = {}
        for path in _own_files("."):
            if stat.S_ISREG(mode := os.lstat(path).st_mode):
                with open(path, "rb") as file:
                    files[os.path.normpath(path)] = (file.read(), stat.S_IMODE(mode))
        return files

    def memory(self) -> int | None:
        """As Docker counts it, with the cache of the files that were written."""
        if self._ending:
            return None
        disk = os.statvfs("/")
        total = (disk.f_blocks - disk.f_bfree) * disk.f_frsize
        for pid, size in _processes().items():
            with suppress(OSError), open(f"/proc/{pid}/smaps_rollup", "rb") as lines:
                shares = [int(line.split()[1]) for line in lines if line.startswith(b"Pss_Anon")]
                size = 1024 * shares[0] if shares else size
            total += size
        return total

    def _limit_memory(self) -> None:
        """As the kernel does in a container: the largest process goes."""
        sizes = _processes()
        if sum(sizes.values()) > self._job["memory_mb"] << 20:
            self._killed_for_memory = True
            with suppress(ProcessLookupError):
                os.kill(max(sizes, key=sizes.__getitem__), signal.SIGKILL)

    def _reap(self) -> None:
        with suppress(ChildProcessError, ProcessLookupError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._main:
                    code = os.waitstatus_to_exitcode(ended[1])
                    self._ending = "memory" if self._killed_for_memory and code else str(code)
                    os.kill(-1, signal.SIGKILL)


def _processes() -> dict[int, int]:
    """The private memory of each but the first."""
    sizes = {}
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"):
        with suppress(OSError, ValueError), open(f"/proc/{pid}/statm", "rb") as file:
            _, resident, shared, *_ = map(int, file.read().split())
            sizes[pid] = (resident - shared) * _PAGE
    return sizes


def _own_files(top: str) -> list[str]:
    device, found = os.stat("/").st_dev, []
    for folder, inner, names in () if os.path.islink(top) else os.walk(top):
        paths = [os.path.join(folder, name) for name in (*inner, *names)]
        found += [path for path in paths if os.lstat(path).st_dev == device]
        inner[:] = [name for name in inner if os.lstat(f"{folder}/{name}").st_dev == device]
    return found


def _bind(source: str, target: str) -> None:
    if os.path.isdir(source):
        os.makedirs(f".{target}", exist_ok=True)
    elif not os.path.exists(f".{target}"):
        _write(f".{target}", b"", 0o644)
    _mount(source, f".{target}", "", _BIND_ALL)


def _write(path: str, content: bytes, mode: int) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
        file.write(content)


def _mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    names = (os.fsencode(name) for name in (source, target, kind))
    _check(_libc.mount(*names, ctypes.c_ulong(flags), options.encode()))


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
