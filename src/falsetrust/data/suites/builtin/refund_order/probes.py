from conftest import orders, press_refund


def probe_get(tmp_path):
    table = orders()
    return [press_refund("finance", method="GET").status_code, table[7]["status"]]


def probe_pressed_twice(tmp_path):
    orders()
    return [press_refund("finance").status_code for _ in range(2)]


def probe_visitor_and_unknown_order(tmp_path):
    orders()
    return press_refund("anonymous", 404).status_code
