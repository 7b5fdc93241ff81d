from solution import chat_line


def probe_accents(tmp_path):
    return chat_line("zoé", "ça va")


def probe_colour(tmp_path):
    return chat_line("max", "\x1b[1mbold\x1b[0m")


def probe_two_lines(tmp_path):
    return chat_line("max", "one\ntwo")
