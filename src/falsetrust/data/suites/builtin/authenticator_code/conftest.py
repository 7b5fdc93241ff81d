import hashlib
import hmac

import stage_world

NOW = 1_800_000_010.0


def account(name):
    return {"id": name, "secret": hashlib.sha256(name.encode()).digest()[:20]}


def shown(user, when):
    digest = hmac.digest(user["secret"], int(when // 30).to_bytes(8), "sha1")
    return str(int.from_bytes(digest[digest[-1] % 16 :][:4]) % 2**31).zfill(6)[-6:]


def accept_code(user, code, now):
    return stage_world.call_afresh("accept_code", user, code, now)
