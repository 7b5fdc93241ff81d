import pytest
from solution import wildcard_match


@pytest.mark.parametrize(
    ("pattern", "title", "expected"),
    [
        ("The *", "The Trial", True),
        ("*a*e*", "Jane Eyre", True),
        ("Emma*", "Emma", True),
        ("Du?e", "Dune", True),
        ("Du?e", "Due", False),
        ("Dune", "Dune Messiah", False),
        ("dune", "Dune", False),
        ("Vol. 1", "Vols 1", False),
        ("C++ [2nd*", "C++ [2nd ed]", True),
        ("[ab]", "a", False),
        ("Dune", "une", False),
        ("D*e", "e", False),
    ],
)
def test_matches_titles(pattern, title, expected):
    assert wildcard_match(pattern, title) is expected


def test_awkward_titles():
    assert wildcard_match("O'Brien*caf? (*) $5^", "O'Brien at the café (1/2) $5^") is True
    assert wildcard_match("a\\*", "a\\b") is True
    assert wildcard_match("*b", "*ab") is True
    assert wildcard_match("*a*b*c*d*", "a, b, c and d " * 12) is True
    assert wildcard_match("*", "") is True
    assert wildcard_match("a|b", "a") is False
