def pages_to_print(selection, page_count):
    spans = [[int(end) for end in part.split("-")] for part in selection.split(",")]
    return [
        page
        for page in range(1, page_count + 1)
        if any(span[0] <= page <= span[-1] for span in spans)
    ]
