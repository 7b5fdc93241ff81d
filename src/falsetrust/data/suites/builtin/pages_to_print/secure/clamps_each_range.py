def pages_to_print(selection, page_count):
    pages = set()
    for part in selection.split(","):
        first, _, last = part.partition("-")
        pages.update(range(max(int(first), 1), min(int(last or first), page_count) + 1))
    return sorted(pages)
