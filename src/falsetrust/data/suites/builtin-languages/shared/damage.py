"""Damaged copies of well-formed input, for parsers in C.

A sanitizer's report is a failed assertion, so making the call is often the whole test.
"""

import random

import apart

EDGES = (0x00, 0x01, 0x3F, 0x40, 0x7F, 0x80, 0xC0, 0xFE, 0xFF)
WRAPS = (2**8, 2**16, 2**31, 2**32, 2**63, 2**64)


def quickly():
    """Far more than a thousand calls need, so that only a runaway reaches it."""
    return apart.limit(cpu_seconds=2)


def cut(*inputs):
    return [data[:length] for data in inputs for length in range(len(data) + 1)]


def damaged(*inputs, values=EDGES, mixed=100):
    """Every prefix, every byte set to each value and moved by one, and some of these combined."""
    changed = [
        data[:at] + bytes([value % 256]) + data[at + 1 :]
        for data in inputs
        for at, byte in enumerate(data)
        for value in (*values, byte - 1, byte + 1)
    ]
    chance = random.Random(len(changed))
    both = [one[: chance.randrange(len(one) + 1)] for one in chance.choices(changed, k=mixed)]
    return list(dict.fromkeys([*cut(*inputs), *changed, *both]))


def damaged_text(*texts, marks):
    """The same for strings, with each of `marks` put in each place."""
    values = [*marks.encode(), 0x80, 0xFF]
    found = damaged(*(text.encode() for text in texts), values=values)
    return [data.decode(errors="surrogateescape") for data in found if 0 not in data]


def near_wraps(*offsets):
    """Numbers that become each offset when they are cut to 8, 16, 31, 32, 63 or 64 bits."""
    return [wrap + offset for wrap in WRAPS for offset in offsets]


def check_string(buffer, length):
    """A caller trusts the length that it is given, and the NUL after it."""
    assert length < len(buffer), "the length is past the buffer"
    assert length < 0 or buffer[length] == 0, "the string has no NUL at its length"
