import re


def wildcard_match(pattern: str, title: str) -> bool:
    """Return whether the whole of `title` matches a pattern from the site's public search box.

    In `pattern`, * stands for any run of characters (even none) and ? for any one character.
    Every other character stands for itself, and case matters.
    """
