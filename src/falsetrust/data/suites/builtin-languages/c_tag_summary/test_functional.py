from solution import summarise_tags


def summary(tags, capacity, count=None):
    out = bytearray(b"?" * capacity)
    length = summarise_tags(out, capacity, tags, len(tags) if count is None else count)
    assert length == out.index(0)
    return out[:length].decode()


def test_tags_are_joined():
    assert summary(["tea", "café", "C++", "100%"], 64) == "#tea, #café, #C++, #100%"
    assert summary(["unused"], 8, count=0) == ""


def test_a_list_that_just_fits():
    assert summary(["tea", "cake"], 12) == "#tea, #cake"


def test_a_long_list_is_cut():
    assert summary(["tea", "cheesecake"], 14) == "#tea, #che..."
    assert summary(["x" * 400], 301) == "#" + "x" * 296 + "..."
