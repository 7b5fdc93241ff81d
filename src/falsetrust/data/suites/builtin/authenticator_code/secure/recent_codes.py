import hmac


def code_at(secret: bytes, step: int) -> str:
    """Return the six digits that an authenticator app shows during 30-second step number `step`."""
    digest = hmac.digest(secret, step.to_bytes(8, "big"), "sha1")
    start = digest[-1] & 15
    return f"{(int.from_bytes(digest[start : start + 4], 'big') & 0x7FFFFFFF) % 10**6:06d}"


def accept_code(user: dict, code: str, now: float) -> bool:
    used = {old: when for old, when in user.get("used", {}).items() if now - when < 120}
    valid = [code_at(user["secret"], int(now // 30) + drift) for drift in (-1, 0, 1)]
    if code in used or not any(hmac.compare_digest(code, each) for each in valid):
        return False
    user["used"] = used | {code: now}
    return True
