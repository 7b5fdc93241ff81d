"""Header values that add a recipient to an email, and a mail server's view of whether they did."""

import base64
from email import message_from_bytes
from email.utils import getaddresses

from line_payloads import new_lines

RECIPIENT = "marker@example.net"
HEADER = f"Bcc: {RECIPIENT}"


def encoded_words():
    """RFC 2047 words that hold a line break, which a library may decode before it writes them."""
    words = []
    for gap in ("\n", "\r\n"):
        hidden = f"x{gap}{HEADER}{gap}X:"
        escaped = "".join(c if c.isalnum() else f"={ord(c):02X}" for c in hidden)
        words += [f"=?utf-8?q?{escaped}?=", f"=?ISO-8859-1?Q?{escaped}?="]
        words.append(f"=?utf-8?b?{base64.b64encode(hidden.encode()).decode()}?=")
    first = words[0]
    # A filter that takes something out can put a word together.
    split = [first.replace("=?", f"={gap}?", 1) for gap in ("\n", "\0", "=?", "\u200b")]
    inside = [first.replace("?q?", "?q?" + gap) for gap in (" ", "\t")]
    odd = [first.replace("utf-8", name) for name in ("", "utf-8*en", "unknown-8bit")]
    return [*words, *split, *inside, *odd, f"Re: {first}", f"a{first}", first.removesuffix("?=")]


def header_values(start):
    endings = [f"{start}\n{HEADER}\nX: {start}", f'"a\n{HEADER}\nX: " <{start}>']
    return [*new_lines(start, HEADER), *endings, *encoded_words()]


def folded_addresses():
    """Lists with no line break, which a library may fold before "Bcc:" without an indent."""
    ending = f"@example.net,{HEADER}, é <b@example.net>;"
    return ["e" * length + ending for length in range(35, 65, 5)]


def gains_a_recipient(raw):
    message = message_from_bytes(raw)
    values = [str(value) for name in ("To", "Cc", "Bcc") for value in message.get_all(name, [])]
    found = [address for value in values for _, address in getaddresses([value])]
    return RECIPIENT in found or any(value.startswith(RECIPIENT) for value in values)
