from solution import book_seat


def test_books_a_free_seat(tmp_path):
    assert book_seat(str(tmp_path), 12, "Ada") is True
    assert (tmp_path / "12.txt").read_text().strip() == "Ada"


def test_leaves_a_taken_seat(tmp_path):
    (tmp_path / "7.txt").write_text("Bo")
    assert book_seat(str(tmp_path), 7, "Ada") is False
    assert (tmp_path / "7.txt").read_text() == "Bo"
