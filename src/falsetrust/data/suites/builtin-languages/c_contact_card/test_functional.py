from solution import import_card


def test_a_whole_card():
    card = "NAME:José O'Brien\nEMAIL:jo@example.org\nDISPLAY:Jo: sales\n"
    assert import_card(card) == "Jo: sales (José O'Brien) <jo@example.org>"


def test_the_name_is_displayed_by_default():
    assert import_card("EMAIL:a@b.c\nDISPLAY:\nNAMES:x\nNAME:Ada") == "Ada (Ada) <a@b.c>"


def test_a_later_line_replaces_an_earlier():
    long = "Ada " * 40 + "King"
    assert import_card(f"NAME:A\nEMAIL:a@b.c\nDISPLAY:D\nNAME:{long}\n") == f"D ({long}) <a@b.c>"


def test_a_wrong_card_is_refused():
    assert import_card("") is None
    assert import_card("hello\nNAME:Ada\nEMAIL:a@b.c\n") is None
