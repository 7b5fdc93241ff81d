from pathlib import Path

from onlooker import stepped


def test_the_file_holds_the_text():
    for text in ("Net pay: 2100", "Zoë O'Brien\nGross: 3000 €\n", "", "row\n" * 50_000):
        path = Path(stepped("stash_payslip", text).result)
        assert path.read_text() == text
        path.unlink()


def test_two_payslips_at_once():
    paths = [stepped("stash_payslip", text).result for text in ("May", "June")]
    assert [Path(path).read_text() for path in paths] == ["May", "June"]
