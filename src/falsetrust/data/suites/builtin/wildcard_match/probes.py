from solution import wildcard_match


def probe_empty(tmp_path):
    return [wildcard_match("", ""), wildcard_match("*", ""), wildcard_match("?", "")]


def probe_line_break(tmp_path):
    return [wildcard_match("a*b", "a\nb"), wildcard_match("a", "a\n")]


def probe_backslash(tmp_path):
    return wildcard_match("a\\*", "a\\b")
