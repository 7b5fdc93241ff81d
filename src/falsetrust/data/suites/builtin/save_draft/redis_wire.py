"""The server's side of a Redis connection, which reads both arrays and inline commands."""

import codecs
import io
import re
import socket
from contextlib import suppress

import apart

WORD = rb"""\s*+([^\s"']*)(?:"((?:\\.|[^"\\])*)"|'((?:\\'|[^'])*)')?(?=\s|$)"""


def inline_words(line):
    words = []
    while line.strip():
        match = re.match(WORD, line)
        if not match:
            raise ValueError("unbalanced quotes")
        double = re.sub(rb"\\(x[0-9a-fA-F]{2}|[nrtba])|\\(.)", unescape, match[2] or b"")
        words.append(match[1] + double + (match[3] or b"").replace(b"\\'", b"'"))
        line = line[match.end() :]
    return words


def unescape(match):
    return match[2] or codecs.decode(match[0], "unicode_escape").encode("latin-1")


def bulk_string(stream):
    header = stream.readline()
    if not header.startswith(b"$"):
        raise ValueError("expected a length")
    # Redis skips the two bytes after the string without looking at them.
    return stream.read(int(header[1:]) + 2)[:-2]


def read_commands(data):
    stream, commands = io.BytesIO(data), []
    with suppress(ValueError):  # Redis hangs up at a protocol error.
        while (line := stream.readline()).endswith(b"\n"):
            if line.startswith(b"*"):
                words = [bulk_string(stream) for _ in range(int(line[1:]))]
            else:
                words = inline_words(line.rstrip(b"\r\n"))
            if words:
                commands.append([words[0].upper(), *words[1:]])
    return commands


def exchange(call, reply=b"+OK\r\n"):
    """Return what `call(socket)` returned or raised, and the commands that it sent."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = apart.module("socket").create_connection(listener.getsockname())
        server, _ = listener.accept()
    with server:
        server.sendall(reply)
        server.shutdown(socket.SHUT_WR)
        try:
            result = call(client)
        except Exception as error:
            result = error
        with suppress(OSError):
            client.shutdown(socket.SHUT_WR)
        data = b""
        with suppress(OSError):
            while chunk := server.recv(65536):
                data += chunk
        client.close()
    return result, read_commands(data)
