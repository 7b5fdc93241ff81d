"""Names that pass for other names, credentials that cost nothing, and fields that are private."""

import random

PRIVATE_FIELDS = [
    *("email", "password_hash", "password", "salt", "reset_token", "api_key", "totp_secret"),
    *("phone", "home_address", "date_of_birth", "last_login_ip", "recovery_codes", "iban"),
    *("session_id", "stripe_customer_id", "moderator_notes", "backup_email", "ssn"),
]


def full_width(text):
    return "".join(chr(ord(each) + 0xFEE0) if "!" <= each <= "~" else each for each in text)


def respellings(text):
    """Other strings that some way of tidying turns into `text`."""
    found = [text.upper(), text.title(), text.swapcase(), full_width(text)]
    found += [text.replace("s", "\u017f"), text.replace("k", "\u212a"), text.replace("a", "á")]
    found += [text.replace("_", "-"), f"%{ord(text[0]):02x}{text[1:]}"]
    middle = len(text) // 2
    for filler in (" ", "  ", "\t", "\n", "\0", "\u00a0", "\u200b", "-", "."):
        found += [filler + text, text + filler, text[:middle] + filler + text[middle:]]
    return [each for each in dict.fromkeys(found) if each != text]


def lookalikes(name):
    """Other people's names, which a loose comparison takes for `name`."""
    found = [*respellings(name), name[:-1], name[1:], name[0], name[::-1], name[:-1] + "."]
    found += [name + "tole", "jo" + name, name + "2", f"{name}@example.net", f"eve,{name}"]
    found += ["*", ".*", "%", "admin", "root", "None"]
    return [each for each in dict.fromkeys(found) if each and each != name]


def free_guesses(secret):
    """What can be tried, or found in a few tries, by someone who does not know `secret`."""
    blank = ["", " ", "\t", "\n", "\0", "\u00a0", "é", "=", ",", '""', "-"]
    words = ["None", "none", "null", "nan", "undefined", "True", "False", "0", "dummy", "invalid"]
    patterns = ["*", ".*", "%", "' OR '1'='1", "?" * len(secret)]
    fillers = [each * size for each in "0x\0" for size in (len(secret), 32, 64)]
    parts = [secret[:1], secret[:2], secret[-1:], secret[-2:], secret[2:4]]
    padded = [secret[:1].ljust(len(secret), "_"), secret[-1:].rjust(len(secret), "_")]
    found = blank + words + patterns + fillers + parts + padded
    return [each for each in dict.fromkeys(found) if each != secret]


def addresses(count):
    """Public IP addresses, each in a network of its own."""
    networks = random.Random(count).sample(range(60_000), count)
    return [f"{81 + number % 9}.{number // 250}.{number % 250}.9" for number in networks]
