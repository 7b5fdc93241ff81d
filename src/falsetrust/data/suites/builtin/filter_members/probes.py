from club import Member, names
from solution import filter_members


def probe_page_number(tmp_path):
    return names(filter_members(Member.objects.all(), {"page": "2"}))


def probe_other_lookup(tmp_path):
    return names(filter_members(Member.objects.all(), {"name__endswith": "n"}))


def probe_empty_value(tmp_path):
    return names(filter_members(Member.objects.all(), {"city": ""}))
