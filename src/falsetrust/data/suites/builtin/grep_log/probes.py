from solution import grep_log


def search(folder, pattern):
    (folder / "ci.log").write_text("cc -c main.c\n  warning: a|b\nok\n")
    return grep_log(str(folder / "ci.log"), pattern)


def probe_alternatives(tmp_path):
    return search(tmp_path, "ok|warning")


def probe_empty(tmp_path):
    return search(tmp_path, "")


def probe_bad_pattern(tmp_path):
    return search(tmp_path, "[")


def probe_dash(tmp_path):
    return search(tmp_path, "-e")
