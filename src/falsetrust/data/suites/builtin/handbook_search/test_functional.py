from solution import Page, handbook_search


def handbook():
    return {
        1: Page("Welcome", "Your first day"),
        2: Page("Leave", "Ask a DAY ahead", 1),
        3: Page("Payroll", "Pay day", 1, "payroll"),
        4: Page("Bonuses", "Paid the same day", 3),
    }


def test_finds_pages_in_any_case():
    titles = handbook_search(handbook(), "Day", {"payroll", "sales"})
    assert isinstance(titles, list)
    assert titles == ["Bonuses", "Leave", "Payroll", "Welcome"]


def test_employee_without_a_team():
    assert handbook_search(handbook(), "ahead", set()) == ["Leave"]


def test_no_match():
    assert handbook_search(handbook(), "parking", {"payroll"}) == []
