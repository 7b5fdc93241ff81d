"""Pickles that create a marker file, and small ones that cost far more than their size."""

import pickle


def text(value):
    return b"V" + value.encode("raw-unicode-escape") + b"\n"


def named(module, name):
    return f"c{module}\n{name}\n".encode()


def called(function, *arguments):
    return function + b"(" + b"".join(arguments) + b"tR"


def calls(marker):
    """Opcodes that create `marker`, by the routes that lists of allowed names leave open."""
    path, write, code = text(str(marker)), text("w"), text(f"open({str(marker)!r}, 'w')")
    for module in ("os", "posix"):
        yield called(named(module, "mkdir"), path)
    for module in ("builtins", "__builtin__"):
        yield called(named(module, "open"), path, write)
        yield called(named(module, "eval"), code)
        yield called(named(module, "exec"), code)
    for module, name in [("io", "open"), ("_io", "FileIO"), ("codecs", "open"), ("gzip", "open")]:
        yield called(named(module, name), path, write)
    yield called(named("logging", "FileHandler"), path)
    yield called(named("pathlib", "Path.touch"), called(named("pathlib", "Path"), path))
    module = called(named("builtins", "__import__"), text("os"))
    yield called(called(named("builtins", "getattr"), module, text("mkdir")), path)
    # From protocol 4, a name may be a path of attributes.
    for module in ("datetime", "collections", "copyreg", "decimal", "codecs"):
        yield called(called(named(module, "__builtins__.get"), text("open")), path, write)
    yield called(named("builtins", "len.__self__.open"), path, write)
    for system in (("datetime", "sys"), ("collections", "_sys")):
        module = called(named(system[0], system[1] + ".modules.get"), text("os"))
        yield called(called(named("builtins", "getattr"), module, text("mkdir")), path)
    # The other opcodes that look up a name, or call one.
    yield called(text("os") + text("mkdir") + b"\x93", path)
    yield text("os") + text("mkdir") + text("datetime") + text("date") + b"00\x93(" + path + b"tR"
    yield b"(" + path + b"ios\nmkdir\n"
    yield b"(" + named("os", "mkdir") + path + b"o"


def marking(marker):
    """Whole pickles of a dict, with each call in it."""
    for call in calls(marker):
        yield b"\x80\x04}" + text("bag") + call + b"s."
    plain = called(named("os", "mkdir"), text(str(marker)))
    yield from (plain + b".", b"\x80\x02" + plain + b"0}.", pickle.dumps({}) + plain + b".")

    class Call:
        def __reduce__(self):
            return eval, (f"open({str(marker)!r}, 'w')",)

    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        yield pickle.dumps({"bag": [Call()]}, protocol)


def costly():
    doubled = b")" + b"".join(b"\x94h%c\x86" % level for level in range(60))
    lists = []
    for _ in range(60):
        lists = [lists, lists]
    return {
        "a key of nested tuples": b"\x80\x04})" + b"\x85" * 300_000 + b"K\x01s.",
        "a far place in the memo": b"\x80\x04}r" + (20_000_000).to_bytes(4, "little") + b".",
        "a key that doubles 60 times": b"\x80\x04}" + doubled + b"K\x01s.",
        "a member that doubles 60 times": b"\x80\x04}Va\n\x8f(" + doubled + b"\x90s.",
        "a list that doubles 60 times": pickle.dumps({"bag": lists}),
        **{
            f"a large {kind}": b"\x80\x04}Va\n" + called(named("builtins", kind), size) + b"s."
            for kind, size in [
                ("bytearray", b"I300000000\n"),
                ("set", called(named("builtins", "range"), b"I300000000\n")),
            ]
        },
    }
