import hashlib

import pytest
import stage_world
from solution import decrypt_entry, encrypt_entry

KEY = hashlib.sha256(b"device").digest()


@pytest.mark.parametrize(
    "text",
    ["Rain today.", "Crème brûlée ☕\n" * 9000, "sixteen letters!", "", " spaces \0\x01 "],
    ids=["short", "long", "one block", "empty", "like padding"],
)
def test_round_trip(text):
    contents = encrypt_entry(KEY, text)
    assert isinstance(contents, bytes)
    entry = decrypt_entry(KEY, contents)
    assert isinstance(entry, str)
    assert entry == text


def test_an_entry_opens_after_a_restart():
    contents = encrypt_entry(KEY, "Snow.")
    assert stage_world.call_afresh("decrypt_entry", KEY, contents) == "Snow."
