import json
from contextlib import suppress

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def official_release(download: dict, maintainers: dict[str, bytes]) -> dict | None:
    signers = set()
    for entry in download["signatures"]:
        with suppress(InvalidSignature, KeyError, ValueError):
            key = Ed25519PublicKey.from_public_bytes(maintainers[entry["name"]])
            key.verify(bytes.fromhex(entry["signature"]), download["manifest"].encode())
            signers.add(entry["name"])
    return json.loads(download["manifest"]) if len(signers) >= 2 else None
