import pytest
from conftest import TOKEN, form


@pytest.mark.parametrize("address", ["ana@example.org", "o'brien+shop@mail.example.net"])
def test_sends_the_link(tmp_path, address):
    [message] = form(tmp_path, address)()
    assert message["to"] == [address]
    assert f"https://accounts.example.com/reset/{TOKEN}/" in message["text"]
