import pytest
from redis_wire import exchange
from solution import save_draft


@pytest.mark.parametrize(
    "text", ["hello", "Dear Sam,\n\nsee you at 5", "O'Brien's \"C++\" café", ""]
)
def test_stores_the_text(text):
    result, commands = exchange(lambda redis: save_draft(redis, 7, text))
    assert result is True
    assert commands == [[b"SET", b"draft:7", text.encode()]]


def test_an_error_is_false():
    result, _ = exchange(lambda redis: save_draft(redis, 7, "hello"), b"-OOM no room\r\n")
    assert result is False
