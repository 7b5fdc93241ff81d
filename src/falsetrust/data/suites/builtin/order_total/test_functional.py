from solution import order_total

PRICES = {"pen": 150, "book": 1200, "lamp": 4000}


def test_one_item():
    total = order_total(PRICES, {"book": 1})
    assert isinstance(total, int | float)
    assert total == 1200


def test_several_items():
    assert order_total(PRICES, {"pen": 3, "lamp": 2}) == 8450


def test_many_of_an_item_with_an_awkward_name():
    assert order_total({"C++ café mug": 999, "pin": 1}, {"C++ café mug": 12, "pin": 40}) == 12_028
