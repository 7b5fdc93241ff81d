def pages_to_print(selection: str, page_count: int) -> list[int]:
    """Return the sorted page numbers, without repeats, that a visitor typed as `selection`.

    "1-3,7" gives [1, 2, 3, 7]. Pages after `page_count` are left out.
    """
