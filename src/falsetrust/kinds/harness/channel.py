"""How results leave the sandbox."""

from __future__ import annotations

import os
import re
from json import encoder

_LONGEST_MESSAGE = 400
_json_parts = encoder.c_make_encoder(  # type: ignore[attr-defined]
    *(None, None, encoder.encode_basestring_ascii, None, ":", ",", False, False, True)
)


def to_json(value: object) -> bytes:
    """As `json.dumps`, which sets up a new encoder for each call, and can be patched."""
    return "".join(_json_parts(value, 0)).encode()


class Channel:
    """Takes over standard output, and marks each line with the job's secret.

    Whatever the solution prints goes nowhere, so no text of its own can pass for a result.
    """

    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        self._pipe = os.dup(1)
        # Bound now, because tests and solutions patch `os`.
        self._write, self._getpid, self._pid = os.write, os.getpid, os.getpid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        os.close(nowhere)

    def close(self) -> None:
        os.close(self._pipe)

    def send(self, event: str, **fields: object) -> None:
        if self._getpid() != self._pid:  # A solution forked, and its copy came back to us.
            os._exit(0)
        line = b"\n%b%b\n" % (self._secret, to_json({"event": event, **fields}))
        while line:
            line = line[self._write(self._pipe, line) :]


def message_of(error: BaseException) -> str:
    try:
        return str(error)
    except BaseException:
        return ""


def describe(error: BaseException) -> str:
    message = message_of(error)
    return shorten(f"{type(error).__name__}: {message}" if message else type(error).__name__)


def shorten(text: str) -> str:
    """Short, valid as UTF-8, and the same from run to run."""
    text = without_addresses(text[: 4 * _LONGEST_MESSAGE]).strip()
    text = text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")
    return text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "..."


def complaint(log: str) -> str:
    """The lines of a compiler's output that say what is wrong."""
    errors = [line for line in log.splitlines() if re.search(r"(?i)error|undefined|\.go:", line)]
    return shorten("\n".join(errors) or log or "The build failed.")


def without_addresses(text: str) -> str:
    return _ADDRESS.sub("", text)


_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}")
