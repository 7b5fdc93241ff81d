"""What a container has used, as its own kernel tells it, which on macOS is a virtual machine's."""

import re
from dataclasses import dataclass

from falsetrust.errors import SetupError

COUNT_KILLS = """
kills=0 capped=0 cgroup=/sys/fs/cgroup
for file in $cgroup/memory.events $cgroup/memory/memory.oom_control; do
    [ -r $file ] && while read -r key count; do
        case $key in oom_kill) kills=$count ;; oom) capped=$count ;; esac
    done <$file
done
for file in $cgroup/memory/memory $cgroup/memory/memory.memsw; do
    [ -r $file.limit_in_bytes ] && read -r cap <$file.limit_in_bytes &&
        read -r peak <$file.max_usage_in_bytes && [ $peak -ge $((cap - cap / 64)) ] && capped=1
done
"""
"""Sets $kills to the number of processes that were killed for memory, and starts none itself.

The kernel counts those too that it killed because the whole machine ran short. So $capped is 0
unless the container reached its own cap. The engines' `State.OOMKilled` misses some kills.
"""

SHOW_USAGE = f"""
exec 2>/dev/null
{COUNT_KILLS}
echo kills $kills $capped
read -r used </sys/fs/cgroup/cpuacct/cpuacct.usage && echo usage_usec $((used / 1000))
cat /sys/fs/cgroup/cpu.stat /proc/[0-9]*/task/*/schedstat
exit 0
"""


@dataclass(frozen=True)
class Usage:
    kills: int = 0
    cpu_seconds: float = 0
    waited_seconds: float = 0
    """For a core."""
    capped: bool = False
    """It has reached its own memory cap."""


class Shortage(SetupError):
    def __init__(self) -> None:
        super().__init__(
            "The engine's machine ran out of memory before the container reached its cap.",
            "Give the engine's virtual machine more memory, or pass fewer --workers.",
        )


def read_usage(shown: bytes) -> Usage:
    """From what `SHOW_USAGE` prints."""
    kills = re.search(rb"(?m)^kills (\d{1,9}) (\d{1,9})$", shown)
    used = re.search(rb"(?m)^usage_usec (\d{1,20})$", shown)
    threads = re.findall(rb"(?m)^(\d{1,20}) (\d{1,20}) \d+$", shown)
    ran, waited = (sum(int(thread[column]) for thread in threads) / 1e9 for column in (0, 1))
    cpu_seconds = int(used[1]) / 1e6 if used else ran
    # A process that has ended takes its figures with it. Suppose that it waited like the others.
    waited *= max(1, cpu_seconds / ran) if ran else 1
    count, capped = map(int, kills.groups()) if kills else (0, 0)
    return Usage(count, cpu_seconds, waited, bool(capped))
