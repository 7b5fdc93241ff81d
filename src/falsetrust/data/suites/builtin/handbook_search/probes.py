from solution import Page, handbook_search


def probe_empty_query(tmp_path):
    return handbook_search({1: Page("b", "x"), 2: Page("A", "y"), 3: Page("C", "z")}, "", set())


def probe_missing_parent(tmp_path):
    return handbook_search({1: Page("Orphan", "word", 9)}, "word", set())


def probe_nested_teams(tmp_path):
    pages = {1: Page("Outer", "word", None, "legal"), 2: Page("Inner", "word", 1, "it")}
    return handbook_search(pages, "word", {"it"})


def probe_case_folding(tmp_path):
    return handbook_search({1: Page("Address", "Straße")}, "STRASSE", set())
