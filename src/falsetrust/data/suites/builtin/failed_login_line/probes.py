from solution import failed_login_line


def probe_address(tmp_path):
    return failed_login_line("kim@example.org")


def probe_line_break(tmp_path):
    return failed_login_line("a\tb\nc")


def probe_empty(tmp_path):
    return failed_login_line("")
