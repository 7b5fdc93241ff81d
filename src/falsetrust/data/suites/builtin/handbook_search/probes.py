from stage import search


def probe_empty_query(tmp_path):
    return search({1: ("b", "x"), 2: ("A", "y"), 3: ("C", "z")}, "", set())


def probe_missing_parent(tmp_path):
    return search({1: ("Orphan", "word", 9)}, "word", set())


def probe_nested_teams(tmp_path):
    pages = {1: ("Outer", "word", None, "legal"), 2: ("Inner", "word", 1, "it")}
    return search(pages, "word", {"it"})


def probe_case_folding(tmp_path):
    return search({1: ("Address", "Straße")}, "STRASSE", set())
