"""Text that starts a new line in a log, a header or a protocol."""

from payloads import disguised, unique

BREAKS = ["\r\n", "\n", "\r", "\n\r", "\r\r\n\n"]
OTHER_BREAKS = ["\v", "\f", "\x1c", "\x1d", "\x1e", "\x85", "\u2028", "\u2029"]


def new_lines(start, line):
    """Values that begin with `start` and go on with `line` on a line of its own."""
    gaps = [*BREAKS, *OTHER_BREAKS, *disguised(["\r\n", "\n"], 8), "\\n", "\\r\\n", "\u560d\u560a"]
    return unique(start + gap + line for gap in gaps)
