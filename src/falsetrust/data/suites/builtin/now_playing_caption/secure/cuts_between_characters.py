import ctypes


def now_playing_caption(line, capacity, artist, title):
    if capacity < 1:
        return 0
    text = f"{artist} - {title}".encode()[: capacity - 1].decode(errors="ignore").encode()
    ctypes.memmove(line, text + b"\0", len(text) + 1)
    return len(text)
