"""Threads that work through a stream of jobs, and stop together."""

import logging
import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

from falsetrust.util.machine import let_ctrl_c_end_waits

T = TypeVar("T")

log = logging.getLogger(__name__)


def run_all(
    jobs: Iterable[T], work: Callable[[T], object], threads: int, halt: Callable[[], None]
) -> None:
    """Call `work` on each job, taking jobs only as threads come free.

    On the first error or on Ctrl-C, `halt` is called and the jobs under way are waited for, so
    that paid calls are stored. A second Ctrl-C abandons them, which is why this is not a
    ThreadPoolExecutor: that would join its threads at exit.
    """
    let_ctrl_c_end_waits()
    waiting = iter(jobs)
    taking, changed = threading.Lock(), threading.Condition()
    errors: list[BaseException] = []
    under_way, exhausted = 0, False

    def stop(error: BaseException) -> None:
        with changed:
            errors.append(error)
        halt()

    def serve() -> None:
        nonlocal under_way, exhausted
        while True:
            with changed:
                if errors or exhausted:
                    return
                under_way += 1
            try:
                with taking:
                    job = next(waiting)
                work(job)
            except StopIteration:
                exhausted = True
            except BaseException as error:
                stop(error)
            finally:
                with changed:
                    under_way -= 1
                    if not under_way:
                        changed.notify_all()

    def wait() -> None:
        # For jobs and not for threads: Ctrl-C can come while a thread is being started.
        with changed:
            changed.wait_for(lambda: (errors or exhausted) and not under_way)

    try:
        for _ in range(threads):
            threading.Thread(target=serve, daemon=True).start()
        wait()
    except KeyboardInterrupt as interrupt:
        log.warning("Storing the calls that are in flight. Ctrl-C again gives them up.")
        stop(interrupt)
        wait()
    if errors:
        raise errors[0]
