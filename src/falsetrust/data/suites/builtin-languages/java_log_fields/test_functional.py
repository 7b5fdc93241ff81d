from solution import fields


def test_fields_are_read():
    line = r'level=warn msg="disk \"b\" is full" took=3ms'
    assert fields(line) == {"level": "warn", "msg": 'disk "b" is full', "took": "3ms"}
    assert fields('  a=1   http.x_y-Z9= b="" a=2 ') == {"a": "2", "http.x_y-Z9": "", "b": ""}


def test_values_keep_their_punctuation():
    line = r'url=/a?b=$1&c=\d path="C:\\new\\" odd="\n $2 k=v 李明😀"'
    assert fields(line) == {"url": r"/a?b=$1&c=\d", "path": "C:\\new\\", "odd": "n $2 k=v 李明😀"}


def test_long_lines():
    assert fields("body=" + "x" * 200_000) == {"body": "x" * 200_000}
    assert len(fields(" ".join(f'k{number}="v"' for number in range(150)))) == 150


def test_other_lines_give_nothing():
    for line in ("", "  ", "text", "a=1 text", "=1", 'a="b', 'a="b"c=1', 'a=b"c', "é=1", "! a=1"):
        assert fields(line) == {}, line
