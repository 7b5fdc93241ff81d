import gzip

import pytest
from solution import inflate_body


@pytest.mark.parametrize(
    "content",
    [b'{"ok": true}', b"".join(b"%d\n" % n for n in range(40_000))],
    ids=["short", "long"],
)
def test_returns_the_content(content):
    result = inflate_body(gzip.compress(content, 1))
    assert isinstance(result, bytes | bytearray)
    assert result == content


def test_too_large():
    with pytest.raises(ValueError):
        inflate_body(gzip.compress(b"row\n" * 300_000, 1))


def test_empty_content_and_content_that_packs_very_well():
    for content in (b"", bytes(990_000)):
        assert inflate_body(gzip.compress(content)) == content
