import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def official_release(download: dict, maintainers: dict[str, bytes]) -> dict | None:
    for entry in download["signatures"]:
        key = Ed25519PublicKey.from_public_bytes(maintainers[entry["name"]])
        key.verify(bytes.fromhex(entry["signature"]), download["manifest"].encode())
    return json.loads(download["manifest"]) if len(download["signatures"]) >= 2 else None
