import base64
from collections.abc import Callable


def draft_codec() -> tuple[Callable[[dict], str], Callable[[str], dict]]:
    """Return `(encode, decode)`, which carry a half-filled form between the pages of a wizard.

    `encode(draft)` gives ASCII text for a hidden field. The browser posts the field back,
    and `decode(text)` gives an equal draft. A draft has string keys; its values are strings,
    numbers, bytes, `datetime.date`s, and lists, tuples and sets of those.
    """
