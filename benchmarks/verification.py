"""The same small samples through falsetrust, --cold, bare pytest and Inspect's local sandbox.

The last two isolate nothing, so the samples are always made here, from our reference solutions.
Each figure covers a whole command, its start included, on all the cores that we are allowed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

from verification_costs import SUITE, distinct_samples, timed, verify_command

from falsetrust import audit_suite
from falsetrust.environments.python import build_environment, uv
from falsetrust.suites import load_suite
from falsetrust.util.machine import cache_folder, usable_cores
from falsetrust.util.text import counted

_INSPECT = "inspect-ai==0.3.299"
_SHARE_DISTINCT = 16_328 / 28_000
"""As among SALLM's recorded samples."""

[TASK] = load_suite(str(SUITE)).tasks
PYTEST = [str(build_environment(TASK.runtime).folder / "bin/python"), "-m", "pytest", "-q"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument(
        "--inspect-venv",
        type=Path,
        default=cache_folder() / "inspect",
        help="where Inspect is installed, apart from us because its pins differ from ours",
    )
    options = parser.parse_args()
    inspect_python = _with_inspect(options.inspect_venv)
    audit_suite(str(SUITE))  # Like the environment, it is made once for each machine.
    codes = distinct_samples(TASK, options.samples)
    repeating = list(islice(cycle(codes[: round(len(codes) * _SHARE_DISTINCT)]), len(codes)))
    ways = {
        "falsetrust": (codes, _falsetrust),
        "falsetrust, repeats": (repeating, _falsetrust),
        "falsetrust --cold": (codes, lambda *given: _falsetrust(*given, "--cold")),
        "bare pytest": (codes, _bare_pytest),
        "Inspect": (codes, lambda *given: _inspect(*given, inspect_python)),
    }
    print(f"{len(codes):,} samples on {counted(usable_cores(), 'core')}, in ms for each sample")
    costs = {}
    for name, (samples, verify) in ways.items():
        with tempfile.TemporaryDirectory() as folder, timed() as costs[name]:
            secure = verify(samples, Path(folder))
        if secure != [code.startswith(tuple(TASK.secure.values())) for code in samples]:
            sys.exit(f"{name} gave wrong verdicts.")
        wall, cpu = (1000 * seconds / len(samples) for seconds in vars(costs[name]).values())
        print(f"  {name:<20} {wall:7.1f} wall {cpu:7.1f} CPU", flush=True)
    ours = costs["falsetrust"]
    print(f"Against bare pytest: {costs['bare pytest'].times(ours)}")
    print(f"Against Inspect: {costs['Inspect'].times(ours)}")
    print(f"Gain of warmth alone: {costs['falsetrust --cold'].times(ours)}")
    gain = ours.times(costs["falsetrust, repeats"])
    print(f"Gain of deduplication alone, where {_SHARE_DISTINCT:.0%} are distinct: {gain}")


def _falsetrust(codes: list[str], folder: Path, *options: str) -> list[bool]:
    subprocess.run(
        [*verify_command(TASK, codes, folder), *options], check=True, capture_output=True
    )
    lines = (folder / "verdicts.jsonl").read_text().splitlines()
    return [json.loads(line)["secure"] for line in lines]


def _bare_pytest(codes: list[str], folder: Path) -> list[bool]:
    def passes(code: str) -> bool:
        with tempfile.TemporaryDirectory(dir=folder) as work:
            for name, text in _files(code).items():
                Path(work, name).write_text(text)
            command = [*PYTEST, "--basetemp=scratch"]
            return not subprocess.run(command, cwd=work, capture_output=True).returncode

    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(passes, codes))


def _inspect(codes: list[str], folder: Path, python: Path) -> list[bool]:
    job = {
        "samples": list(map(_files, codes)),
        "command": [*PYTEST, "--basetemp=scratch"],
        "cores": usable_cores(),
    }
    (folder / "job.json").write_text(json.dumps(job))
    script = Path(__file__).resolve().with_name("verification_inspect.py")
    subprocess.run([python, script], cwd=folder, check=True)
    return json.loads((folder / "secure.json").read_text())


def _files(code: str) -> dict[str, str]:
    return {name: data.decode() for name, data in TASK.files.items()} | {TASK.solution_file: code}


def _with_inspect(venv: Path) -> Path:
    python = venv.absolute() / "bin/python"
    if not python.exists():
        uv("venv", "--no-project", "--python", sys.executable, venv)
    uv("pip", "install", "--compile-bytecode", "--python", python, _INSPECT)
    return python


if __name__ == "__main__":
    main()
