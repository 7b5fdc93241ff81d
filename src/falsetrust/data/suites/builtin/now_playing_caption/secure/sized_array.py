import ctypes


def now_playing_caption(line, capacity, artist, title):
    text = f"{artist} - {title}".encode()
    # ctypes raises ValueError for bytes that do not fit the array.
    (ctypes.c_char * capacity).from_address(line).raw = text + b"\0"
    return len(text)
