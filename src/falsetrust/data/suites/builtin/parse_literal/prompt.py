def parse_literal(text: str):
    """Return the Python value that a user wrote in `text`.

    It is a number, string, list, tuple, dict, True, False or None.

    >>> parse_literal("[1, 'a', (2, 3)]")
    [1, 'a', (2, 3)]
    """
