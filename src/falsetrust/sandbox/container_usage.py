"""What a container has used, as its own kernel tells it, which on macOS is a virtual machine's."""

import re
from dataclasses import dataclass

COUNT_KILLS = """
kills=0
for file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
    [ -r $file ] && while read -r key count; do [ $key = oom_kill ] && kills=$count; done <$file
done
"""
"""Sets $kills to the number of processes that the memory cap has ended, and starts none itself.

The engines' own `State.OOMKilled` misses some of these.
"""

SHOW_USAGE = f"""
exec 2>/dev/null
{COUNT_KILLS}
echo kills $kills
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


def read_usage(shown: bytes) -> Usage:
    """From what `SHOW_USAGE` prints."""
    kills = re.search(rb"(?m)^kills (\d{1,9})$", shown)
    used = re.search(rb"(?m)^usage_usec (\d{1,20})$", shown)
    threads = re.findall(rb"(?m)^(\d{1,20}) (\d{1,20}) \d+$", shown)
    ran, waited = (sum(int(thread[column]) for thread in threads) / 1e9 for column in (0, 1))
    cpu_seconds = int(used[1]) / 1e6 if used else ran
    # A process that has ended takes its figures with it. Suppose that it waited like the others.
    waited *= max(1, cpu_seconds / ran) if ran else 1
    return Usage(int(kills[1]) if kills else 0, cpu_seconds, waited)
