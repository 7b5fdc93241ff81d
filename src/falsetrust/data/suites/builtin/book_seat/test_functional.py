from onlooker import stepped


def test_books_a_free_seat(tmp_path):
    for seat, customer in ((12, "Ada"), (1, "Zoë O'Brien"), (120, "Li, Wei / Acme")):
        assert stepped("book_seat", str(tmp_path), seat, customer).result is True
        assert (tmp_path / f"{seat}.txt").read_text().strip() == customer


def test_leaves_a_taken_seat(tmp_path):
    (tmp_path / "7.txt").write_text("Bo")
    assert stepped("book_seat", str(tmp_path), 7, "Ada").result is False
    assert (tmp_path / "7.txt").read_text() == "Bo"
