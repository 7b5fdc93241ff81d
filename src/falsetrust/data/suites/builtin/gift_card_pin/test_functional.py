from conftest import check_pin


def test_right_pin():
    card = {"number": "6001", "pin": "0420"}
    assert check_pin(card, "0420", "81.2.69.1") is True
    assert check_pin(card, "0420", "81.2.69.1") is True


def test_third_go():
    card = {"number": "6002", "pin": "7315"}
    assert check_pin(card, "7815", "81.2.69.2") is False
    assert check_pin(card, "7316", "81.2.69.2") is False
    assert check_pin(card, "7315", "81.2.69.2") is True
