"""Where this machine keeps things, and how much of it we may use."""

import math
import os
import signal
from pathlib import Path

from platformdirs import user_cache_path

DATA = Path(__file__).parents[1] / "data"
"""The tasks, prompts and studies that ship in the package."""


def cache_folder() -> Path:
    """Environments, audits and downloads. All of it can be made again."""
    return Path(os.environ.get("FALSETRUST_CACHE") or user_cache_path("falsetrust")).resolve()


def usable_cores() -> int:
    """The cores that this process is allowed, by affinity and by a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, math.ceil(min(cores or 1, _cpu_quota())))


def let_ctrl_c_end_waits() -> None:
    """Importing Polars makes SIGINT restart system calls, so a wait for a thread would go on."""
    if hasattr(signal, "siginterrupt"):
        signal.siginterrupt(signal.SIGINT, True)


def _cpu_quota() -> float:
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        files = [Path("/sys/fs/cgroup", name) for name in names]
        if files[0].exists():
            quota, period = " ".join(file.read_text() for file in files).split()
            if quota not in ("max", "-1"):
                return int(quota) / int(period)
    return math.inf
