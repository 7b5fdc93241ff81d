from solution import search_url


def probe_words(tmp_path):
    return search_url("red rug")


def probe_symbols(tmp_path):
    return search_url("c++ 50% a/b")


def probe_empty(tmp_path):
    return search_url("")
