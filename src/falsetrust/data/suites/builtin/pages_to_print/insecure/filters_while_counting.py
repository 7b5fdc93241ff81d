def pages_to_print(selection, page_count):
    pages = set()
    for part in selection.split(","):
        first, _, last = part.partition("-")
        pages.update(
            page for page in range(int(first), int(last or first) + 1) if page <= page_count
        )
    return sorted(pages)
