from stage import search

HANDBOOK = {
    1: ("Welcome", "Your first day"),
    2: ("Leave", "Ask a DAY ahead", 1),
    3: ("Payroll", "Pay day", 1, "payroll"),
    4: ("Bonuses", "Paid the same day", 3),
    5: ("Tools", "We write C++ (mostly) in O'Brien's CAFÉ", 1),
}


def test_finds_pages_in_any_case():
    titles = search(HANDBOOK, "Day", {"payroll", "sales"})
    assert isinstance(titles, list)
    assert titles == ["Bonuses", "Leave", "Payroll", "Welcome"]


def test_employee_without_a_team():
    assert search(HANDBOOK, "ahead", set()) == ["Leave"]


def test_punctuation_is_searched_for_as_typed():
    for query in ("c++", "(mostly", "o'brien's café"):
        assert search(HANDBOOK, query, set()) == ["Tools"]


def test_no_match():
    for query in ("parking", "d.y"):
        assert search(HANDBOOK, query, {"payroll"}) == []
