import resource
import signal

from jinja2.sandbox import ImmutableSandboxedEnvironment


class TooSlow(BaseException):
    """Not an Exception, which Jinja would swallow while it folds constants."""


def give_up(number, frame):
    raise TooSlow


def packing_slip(template, order):
    memory = resource.getrlimit(resource.RLIMIT_AS)
    with open("/proc/self/statm") as statm:
        in_use = int(statm.read().split()[0]) * resource.getpagesize()
    handler = signal.signal(signal.SIGPROF, give_up)
    try:
        resource.setrlimit(resource.RLIMIT_AS, (in_use + (64 << 20), memory[1]))
        signal.setitimer(signal.ITIMER_PROF, 0.5)
        return ImmutableSandboxedEnvironment().from_string(template).render(order=order)
    except TooSlow:
        raise ValueError("the template takes too long") from None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_AS, memory)
