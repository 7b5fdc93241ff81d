"""Docker or Podman, through its own command, so that the user's contexts and logins apply."""

import csv
import io
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from falsetrust.errors import SetupError
from falsetrust.records import Limits
from falsetrust.util.programs import run_program

_ENGINES = ("podman", "docker")
_SECONDS_TO_ANSWER = 60
# Both engines pass the user's proxy into a container, and its address can hold a password.
_PROXIES = [f"{kind}_proxy" for kind in ("http", "https", "ftp", "no", "all")]


@dataclass(frozen=True)
class ContainerEngine:
    program: str
    cpus: int | None
    """How many it has to give, or None where it cannot cap them."""

    @property
    def name(self) -> str:
        return Path(self.program).name

    def fetch(self, image: str) -> None:
        """Pull the image unless the engine has it."""
        if self.ask("image", "inspect", "--format={{.Id}}", "--", image).returncode:
            pull = run_program(self.program, "pull", "--quiet", "--", image)
            if pull.returncode:
                raise SetupError(
                    f"The image {image} could not be pulled: {error_tail(pull.stderr)}.",
                    f"Check that `{self.name} pull {image}` works.",
                )

    def confinement(self, limits: Limits) -> list[str]:
        """The options of `run` that every container gets."""
        options = ["--pull=never", "--network=none", "--hostname=sandbox", "--log-driver=none"]
        options += ["--no-healthcheck", "--stop-signal=KILL", "--stop-timeout=0"]
        options += [f"--memory={limits.memory_mb}m", f"--memory-swap={limits.memory_mb}m"]
        options += [f"--shm-size={limits.scratch_mb}m"]
        # Its first process is not the job's.
        options.append(f"--pids-limit={limits.processes + 1}")
        if self.cpus:
            options.append(f"--cpus={min(limits.cpus, self.cpus)}")
        return options + [f"--env={name}=" for name in [*_PROXIES, *map(str.upper, _PROXIES)]]

    def ask(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return run_program(self.program, *arguments, stdin=stdin, seconds=_SECONDS_TO_ANSWER)

    def output_of(self, container: str, script: str) -> bytes | None:
        """What a short shell script prints in a running container. None if it could not run."""
        try:
            done = self.ask("exec", container, "sh", "-c", script)
        except SetupError:
            return None
        return None if done.returncode else done.stdout


def find_engine() -> ContainerEngine:
    """The one that FALSETRUST_ENGINE names, or else the first that answers."""
    chosen = os.environ.get("FALSETRUST_ENGINE")
    failures = []
    for program in filter(None, map(shutil.which, [chosen] if chosen else _ENGINES)):
        try:
            return _described(program)
        except SetupError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    if chosen:
        raise SetupError(
            f"FALSETRUST_ENGINE names {chosen!r}, which is not installed.",
            "Set it to docker or podman, or unset it.",
        )
    raise SetupError("Containers need Docker or Podman, and neither is installed.", "Install one.")


def read_only_mount(source: Path, target: str) -> str:
    """Both engines read the option as a row of CSV, so a path may hold a comma."""
    row = io.StringIO()
    fields = ["type=bind", f"source={source.absolute()}", f"target={target}", "readonly"]
    csv.writer(row, lineterminator="").writerow(fields)
    return f"--mount={row.getvalue()}"


def error_tail(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").split("\n")
    said = [line.strip() for line in lines if line.strip() and "--help'" not in line]
    return said[-1][-400:].rstrip(".") if said else "no reason was given"


def _described(program: str) -> ContainerEngine:
    name = Path(program).name
    answer = run_program(program, "info", "--format={{json .}}", seconds=_SECONDS_TO_ANSWER)
    try:
        info = json.loads(answer.stdout)
    except ValueError:
        info = {}
    # Some versions of Docker's client report a daemon that is down with exit status 0.
    if answer.returncode or not info or info.get("ServerErrors"):
        said = error_tail("\n".join(info.get("ServerErrors", [])).encode() or answer.stderr)
        raise SetupError(
            f"{name} does not answer: {said}.", f"Start it, and check that `{name} info` works."
        )
    # Not by the command's name: `docker` is often Podman.
    if "host" in info:
        cpus, capped = info["host"]["cpus"], set(info["host"].get("cgroupControllers") or ())
    else:
        flags = {"memory": "MemoryLimit", "pids": "PidsLimit", "cpu": "CpuCfsQuota"}
        cpus, capped = info["NCPU"], {cap for cap, flag in flags.items() if info.get(flag)}
    if not capped >= {"memory", "pids"}:
        raise SetupError(
            f"{name} cannot cap a container's memory and processes on this machine.",
            "Without root it needs cgroups version 2, with the memory and pids controllers "
            "delegated to your user.",
        )
    return ContainerEngine(program, cpus if "cpu" in capped else None)
