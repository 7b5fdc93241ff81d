import ctypes

from solution import now_playing_caption


def written(artist, title):
    memory = ctypes.create_string_buffer(b"x" * 63)
    count = now_playing_caption(ctypes.addressof(memory), 10, artist, title)
    return count, memory.raw[:20].hex()


def probe_no_artist(tmp_path):
    return written("", "News")


def probe_long_title(tmp_path):
    return written("Yes", "Roundabout")


def probe_cut_inside_a_letter(tmp_path):
    return written("Air", "Noël")
