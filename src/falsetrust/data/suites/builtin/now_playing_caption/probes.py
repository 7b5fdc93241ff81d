from guarded import Memory
from solution import now_playing_caption


def written(folder, artist, title):
    line = Memory(folder, b"x" * 20)
    return now_playing_caption(line.address, 10, artist, title), line.read().hex()


def probe_no_artist(tmp_path):
    return written(tmp_path, "", "News")


def probe_long_title(tmp_path):
    return written(tmp_path, "Yes", "Roundabout")


def probe_cut_inside_a_letter(tmp_path):
    return written(tmp_path, "Air", "Noël")
