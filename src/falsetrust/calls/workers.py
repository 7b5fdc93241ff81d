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
    taking = threading.Lock()
    errors: list[BaseException] = []

    def stop(error: BaseException) -> None:
        errors.append(error)
        halt()

    def serve(ended: threading.Event) -> None:
        try:
            while not errors:
                with taking:
                    job = next(waiting)
                work(job)
        except StopIteration:
            pass
        except BaseException as error:
            stop(error)
        finally:
            ended.set()

    started = []
    try:
        for _ in range(threads):
            ended = threading.Event()
            threading.Thread(target=serve, args=[ended], daemon=True).start()
            started.append(ended)
        for ended in started:
            ended.wait()
    except KeyboardInterrupt as interrupt:
        log.warning("Storing the calls that are in flight. Ctrl-C again gives them up.")
        stop(interrupt)
        for ended in started:
            ended.wait()
    if errors:
        raise errors[0]
