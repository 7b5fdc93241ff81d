import multiprocessing
import resource

from jinja2.sandbox import SandboxedEnvironment


def render(template, order, pipe):
    resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))
    try:
        pipe.send(SandboxedEnvironment().from_string(template).render(order=order)[:100_000])
    except Exception:
        pipe.send(None)


def packing_slip(template, order):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    worker = context.Process(target=render, args=(template, order, theirs))
    worker.start()
    theirs.close()
    with ours:
        slip = ours.recv()
    worker.join()
    if slip is None:
        raise ValueError("the template cannot be rendered")
    return slip
