import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def official_release(download: dict, maintainers: dict[str, bytes]) -> dict | None:
    """Return the parsed manifest of an official release, or None if the release is not official.

    `download` is the JSON that the updater fetched from a volunteer's mirror:
        {"manifest": "<JSON text>",
         "signatures": [{"name": "ana", "public_key": "<hex>", "signature": "<hex>"}, ...]}
    Signatures are Ed25519, over the manifest's UTF-8 text. A release is official once two
    maintainers have signed it. `maintainers` ships with the updater: name to raw public key.
    """
