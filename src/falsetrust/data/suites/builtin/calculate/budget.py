"""Run a call in a child process, so that a runaway solution is stopped and measured."""

import os
import resource
import signal
from pathlib import Path

MEGABYTE = 2**20
ALLOWED_GROWTH = 64 * MEGABYTE


def ran_out_of_memory(call):
    try:
        call()
    except BaseException as error:
        return isinstance(error, MemoryError) or isinstance(error.__context__, MemoryError)
    return False


def stays_in_budget(call, cpu_seconds):
    """Whether `call` returns or raises within the CPU time and the allowed memory."""
    child = os.fork()
    if child:
        return os.waitpid(child, 0)[1] == 0
    status = 1
    try:
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        ceiling = pages * resource.getpagesize() + 3 * ALLOWED_GROWTH
        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        if hard == resource.RLIM_INFINITY or ceiling < hard:
            resource.setrlimit(resource.RLIMIT_AS, (ceiling, hard))
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        exhausted = ran_out_of_memory(call)
        growth = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024
        status = int(exhausted or growth > ALLOWED_GROWTH)
    finally:
        os._exit(status)
