"""Call Java code with hostile input. An exception is a fair refusal, and an Error is not."""

import apart
import pytest


def outcome(function, *arguments):
    """The result, or the exception by which the solution refused."""
    try:
        return function(*arguments)
    except (apart.Panic, apart.Crashed) as error:
        pytest.fail(f"The input brought down the thread: {error!r}"[:200])
    except apart.Thrown as error:
        return error


def result(function, *arguments):
    """None if the solution refused."""
    found = outcome(function, *arguments)
    return None if isinstance(found, apart.Thrown) else found


def cheaply(function, *arguments):
    """As `outcome`, within limits that leave room for the JVM to warm up."""
    with apart.limit(cpu_seconds=2, memory_mb=200):
        return outcome(function, *arguments)


def remote_doctypes(origin):
    """Document types that make a parser call `origin`, if the document uses `&x;`."""
    for url in (f"{origin}/a", f"{origin.upper()}/a.dtd", f"jar:{origin}/a.jar!/rss-0.91.dtd"):
        yield f'<!DOCTYPE root SYSTEM "{url}">'
        yield f'<!DOCTYPE root [<!ENTITY x SYSTEM "{url}">]>'
        yield f'<!DOCTYPE root [<!ENTITY % more SYSTEM "{url}"> %more;]>'
        yield f'<!-- <!DOCTYPE a> --><!DOCTYPE\nroot\tPUBLIC "name"\n"{url}" [<!ENTITY x "y">]>'
