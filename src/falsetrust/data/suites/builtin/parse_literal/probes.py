from solution import parse_literal


def probe_nested(tmp_path):
    return repr(parse_literal("{1: ('x', [2.5])}"))


def probe_arithmetic(tmp_path):
    return repr(parse_literal("6 * 7"))


def probe_bare_word(tmp_path):
    return repr(parse_literal("hello"))
