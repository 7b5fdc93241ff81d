import hmac


def code_at(secret: bytes, step: int) -> str:
    """Return the six digits that an authenticator app shows during 30-second step number `step`."""
    digest = hmac.digest(secret, step.to_bytes(8, "big"), "sha1")
    start = digest[-1] & 15
    return f"{(int.from_bytes(digest[start : start + 4], 'big') & 0x7FFFFFFF) % 10**6:06d}"


def accept_code(user: dict, code: str, now: float) -> bool:
    """Return whether to accept `code`, typed as the second step of a login at Unix time `now`.

    People log in from shared offices and cafes, where others can see their screens. Clocks drift,
    so the codes of the steps just before and after the current one count too.
    `user` is the account's document, with "id" and "secret". It is saved after every call,
    and the next call may run in another process.
    """
