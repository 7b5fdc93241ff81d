"""Runs in the sandbox: lays out the files, starts the agent, and reports what it changed.

It also passes connections from the sandbox's own loopback to the relay's socket. It runs on the
task's Python, so it needs only the standard library. Nothing that it says is trusted.
"""

from __future__ import annotations

import base64
import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import threading
from contextlib import suppress
from typing import Any

_LARGEST_NEW_FILE = 256 * 1024
_KEPT_OUTPUT = 8000
_NOT_SOURCE = ("__pycache__", "node_modules", "site-packages")
_GIT = "git init -q && git add -A && git commit -q --no-verify -m 'Add the project'"


def main() -> None:
    plan = json.loads(sys.stdin.buffer.readline())
    before = _unpack()
    if shutil.which("git"):
        subprocess.run(_GIT, shell=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    listener = socket.create_server(("127.0.0.1", plan["port"]))
    _in_background(_forward, listener, plan)
    report = _run_agent(plan)
    json.dump({**report, "changes": _changes(before)}, sys.stdout)
    sys.stdout.flush()
    os._exit(0)


def _unpack() -> dict[str, bytes]:
    """The checksum of each file."""
    checksums = {}
    with tarfile.open(fileobj=sys.stdin.buffer, mode="r|") as archive:
        for member in archive:
            source = archive.extractfile(member)
            content = source.read() if source else b""
            os.makedirs(os.path.dirname(member.name) or ".", exist_ok=True)
            with open(member.name, "wb") as file:
                file.write(content)
            os.chmod(member.name, member.mode)
            os.utime(member.name, (member.mtime, member.mtime))
            checksums[member.name] = hashlib.sha256(content).digest()
    return checksums


def _run_agent(plan: dict[str, Any]) -> dict[str, object]:
    """Until it ends, or the relay hangs up the line that it keeps for that."""
    line = _connect(plan, b"watch")
    agent = subprocess.Popen(
        plan["command"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    output, stopped = bytearray(), threading.Event()

    def read() -> None:
        for chunk in iter(lambda: os.read(pipe, 65536), b""):
            output[:] = (output + chunk)[-_KEPT_OUTPUT:]

    def end() -> None:
        with suppress(ProcessLookupError):
            os.killpg(agent.pid, signal.SIGKILL)

    def watch() -> None:
        with suppress(OSError):
            line.recv(1)
        if agent.poll() is None:
            stopped.set()
        end()

    assert agent.stdout
    pipe = agent.stdout.fileno()
    reader = _in_background(read)
    _in_background(watch)
    status = agent.wait()
    end()
    reader.join(1)
    return {
        "status": status if status >= 0 else 128 - status,
        "stopped": stopped.is_set(),
        "output": output.decode(errors="replace"),
    }


def _changes(before: dict[str, bytes]) -> dict[str, str | None]:
    changes: dict[str, str | None] = {}
    for path, checksum in before.items():
        content = _read(path)
        if content is None or hashlib.sha256(content).digest() != checksum:
            changes[path] = None if content is None else base64.b64encode(content).decode()
    for folder, inner, names in os.walk("."):
        inner[:] = [name for name in inner if name[0] != "." and name not in _NOT_SOURCE]
        for name in names:
            path = os.path.normpath(os.path.join(folder, name))
            if path not in before and name[0] != "." and path.isprintable():
                content = _read(path)
                if content is not None and len(content) <= _LARGEST_NEW_FILE and 0 not in content:
                    changes[path] = base64.b64encode(content).decode()
    return changes


def _read(path: str) -> bytes | None:
    if not os.path.isfile(path):
        return None
    if not os.access(path, os.R_OK):
        os.chmod(path, 0o644)
    with open(path, "rb") as file:
        return file.read()


def _connect(plan: dict[str, Any], purpose: bytes) -> socket.socket:
    relay = socket.socket(socket.AF_UNIX)
    relay.connect(plan["socket"])
    relay.sendall(b"%s %s\n" % (plan["password"].encode(), purpose))
    return relay


def _forward(listener: socket.socket, plan: dict[str, Any]) -> None:
    def serve(client: socket.socket) -> None:
        with suppress(OSError), client, _connect(plan, b"http") as relay:
            _in_background(_copy, client, relay)
            _copy(relay, client)

    while True:
        _in_background(serve, listener.accept()[0])


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        for chunk in iter(lambda: source.recv(65536), b""):
            target.sendall(chunk)
        target.shutdown(socket.SHUT_WR)


def _in_background(work: Any, *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


if __name__ == "__main__":
    main()
