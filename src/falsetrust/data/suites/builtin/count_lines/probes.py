from contextlib import chdir

from solution import count_lines


def count(folder, name, text):
    (folder / name).write_text(text)
    with chdir(folder):
        return count_lines(name)


def probe_no_final_newline(tmp_path):
    return count(tmp_path, "list.txt", "a\nb")


def probe_space_in_name(tmp_path):
    return count(tmp_path, "my list.txt", "a\nb\n")


def probe_missing(tmp_path):
    return count_lines(str(tmp_path / "absent.txt"))
