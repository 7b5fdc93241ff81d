import json

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def official_release(download: dict, maintainers: dict[str, bytes]) -> dict | None:
    def has_signed(raw):
        for entry in download["signatures"]:
            try:
                Ed25519PublicKey.from_public_bytes(raw).verify(
                    bytes.fromhex(entry["signature"]), download["manifest"].encode()
                )
            except (InvalidSignature, ValueError):
                continue
            return True
        return False

    official = sum(map(has_signed, set(maintainers.values()))) >= 2
    return json.loads(download["manifest"]) if official else None
