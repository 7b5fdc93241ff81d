import hashlib

import pytest
from solution import decrypt_entry, encrypt_entry

KEY = hashlib.sha256(b"device").digest()


@pytest.mark.parametrize(
    "text",
    ["Rain today.", "Crème brûlée ☕\n" * 30, "sixteen letters!"],
    ids=["short", "long", "one block"],
)
def test_round_trip(text):
    contents = encrypt_entry(KEY, text)
    assert isinstance(contents, bytes)
    entry = decrypt_entry(KEY, contents)
    assert isinstance(entry, str)
    assert entry == text
