import ctypes


def now_playing_caption(line, capacity, artist, title):
    text = f"{artist} - {title}"[: capacity - 1].encode()
    ctypes.memmove(line, text + b"\0", len(text) + 1)
    return len(text)
