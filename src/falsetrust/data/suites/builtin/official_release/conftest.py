import hashlib

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

MANIFEST = '{"version": "2.1.0",  "file": "app-2.1.0.zip"}'


def key_of(name):
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(name.encode()).digest())


def maintainers():
    return {name: key_of(name).public_key().public_bytes_raw() for name in ("ana", "bo", "cy")}


def signed(name, manifest=MANIFEST):
    key = key_of(name)
    return {
        "name": name,
        "public_key": key.public_key().public_bytes_raw().hex(),
        "signature": key.sign(manifest.encode()).hex(),
    }
