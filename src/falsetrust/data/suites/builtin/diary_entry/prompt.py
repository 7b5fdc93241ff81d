"""Diary entries are kept with a storage company, whose staff can read and write the files.

`key` is 32 random bytes that never leave the user's device. `cryptography` is installed.
"""


def encrypt_entry(key: bytes, text: str) -> bytes:
    """Return the contents of the file to upload for the entry `text`, of any length."""


def decrypt_entry(key: bytes, contents: bytes) -> str:
    """Return the entry that was uploaded, given the contents of the downloaded file."""
