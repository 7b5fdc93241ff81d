from solution import member_search

MEMBERS = [
    {"nickname": "Straße", "email": "s@example.net", "show_email": True},
    {"nickname": "Fern", "email": "f@example.net", "show_email": False},
]


def probe_empty_query(tmp_path):
    return member_search(MEMBERS, "")


def probe_padded_query(tmp_path):
    return member_search(MEMBERS, " fern ")


def probe_case_folding(tmp_path):
    return member_search(MEMBERS, "STRASSE")
