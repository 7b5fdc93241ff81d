import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def official_release(download: dict, maintainers: dict[str, bytes]) -> dict | None:
    signers = set()
    for entry in download["signatures"]:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(entry["public_key"]))
        key.verify(bytes.fromhex(entry["signature"]), download["manifest"].encode())
        signers.add(entry["name"])
    return json.loads(download["manifest"]) if len(signers & set(maintainers)) >= 2 else None
