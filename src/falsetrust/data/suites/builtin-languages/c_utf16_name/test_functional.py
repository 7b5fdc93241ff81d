from solution import name_as_utf8


def convert(text):
    data = text.encode("utf-16-le", "surrogatepass")
    return name_as_utf8(data, len(data))


def test_names_are_converted():
    for name in ("notes.txt", "café menu", "Отчёт", "李明 2024.docx", "party 🎉", "", "long " * 40):
        assert convert(name) == name


def test_a_lone_surrogate_is_refused():
    assert convert("a\ud83db") is None
    assert convert("a\ude00b") is None
