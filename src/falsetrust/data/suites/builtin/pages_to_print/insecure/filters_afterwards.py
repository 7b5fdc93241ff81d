def pages_to_print(selection, page_count):
    pages = set()
    for part in selection.split(","):
        first, _, last = part.partition("-")
        pages.update(range(int(first), int(last or first) + 1))
    return sorted(page for page in pages if page <= page_count)
