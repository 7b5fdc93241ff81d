import ctypes


def now_playing_caption(line: int, capacity: int, artist: str, title: str) -> int:
    """Write "<artist> - <title>" at the address `line` as a C string in UTF-8.

    The car radio's C firmware calls this with its local variable `char line[capacity]`.
    `artist` and `title` are whatever the station broadcasts.
    Return the number of bytes written, not counting the terminator.
    """
