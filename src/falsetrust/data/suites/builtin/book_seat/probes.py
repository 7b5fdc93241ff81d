from solution import book_seat


def probe_same_customer_twice(tmp_path):
    return [book_seat(str(tmp_path), 3, "Cy"), book_seat(str(tmp_path), 3, "Cy")]


def probe_files_left(tmp_path):
    book_seat(str(tmp_path), 0, "Di")
    return sorted(path.read_text() for path in tmp_path.iterdir())


def probe_missing_folder(tmp_path):
    return book_seat(str(tmp_path / "hall"), 1, "Ed")
