from payloads import NAMES
from records import fields
from solution import EncodeSession


def test_the_layout():
    record = EncodeSession("u7", "member", "Ada", ["red", "eu"])
    assert record == b"\1\0\2u7\2\0\6member\3\0\3Ada\4\0\6red,eu"


def test_any_nickname():
    for nickname in [*NAMES, "😀 a, b", "", "n" * 300]:
        assert fields(EncodeSession("u7", "admin", nickname, []))[2:] == [
            (3, nickname.encode()),
            (4, b""),
        ]


def test_many_labels():
    labels = [f"größe-{number}" for number in range(60)]
    assert fields(EncodeSession("u7", "member", "Ada", labels))[3] == (4, ",".join(labels).encode())
