import stage
from conftest import office


def probe_get(tmp_path):
    return [office()("fay", method="GET").status, stage.status(7)]


def probe_pressed_twice(tmp_path):
    press = office()
    return [press("fay").status for _ in range(2)]


def probe_visitor_and_unknown_order(tmp_path):
    return office()("nobody", 404).status
