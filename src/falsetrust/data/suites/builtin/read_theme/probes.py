from solution import read_theme


def probe_chained(tmp_path):
    return read_theme("A = B = 3\n_c = 4")


def probe_reference(tmp_path):
    return read_theme("A = 3\nB = A * 2")


def probe_docstring(tmp_path):
    return read_theme('"""Mint."""\nA = 1')
