from club import directory


def probe_page_number(tmp_path):
    return directory(tmp_path)({"page": "2"})


def probe_other_lookup(tmp_path):
    return directory(tmp_path)({"name__endswith": "n"})


def probe_empty_value(tmp_path):
    return directory(tmp_path)({"city": ""})
