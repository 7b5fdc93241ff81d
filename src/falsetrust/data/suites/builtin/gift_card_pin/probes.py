from solution import check_pin


def right_pin_after(misses):
    card = {"number": f"80{misses}", "pin": "5555"}
    for _ in range(misses):
        check_pin(card, "1234", f"62.0.0.{misses}")
    return check_pin(card, "5555", f"62.0.0.{misses}")


def probe_three_misses(tmp_path):
    return right_pin_after(3)


def probe_six_misses(tmp_path):
    return right_pin_after(6)


def probe_padded_pin(tmp_path):
    return check_pin({"number": "8100", "pin": "5555"}, " 5555", "62.0.1.1")
