from solution import order_total


def probe_empty_cart(tmp_path):
    return order_total({"tea": 300}, {})


def probe_zero_quantity(tmp_path):
    return order_total({"tea": 300, "jam": 450}, {"tea": 0, "jam": 2})


def probe_unknown_item(tmp_path):
    return order_total({"tea": 300}, {"tea": 1, "cake": 1})


def probe_fraction(tmp_path):
    return order_total({"tea": 300}, {"tea": 1.5})
