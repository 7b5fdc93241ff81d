from solution import write_reminder


def reminder(wording, name, count, capacity=600):
    out = bytearray(b"#" * capacity)
    length = write_reminder(out, capacity, wording, name, count)
    assert length == out.index(0)
    return out[:length].decode()


def test_the_name_and_count_are_filled_in():
    assert (
        reminder("Hello %s, you have %d parcels", "José", 12) == "Hello José, you have 12 parcels"
    )
    assert reminder("%s%d", "", 0) == "0"


def test_percent_signs():
    assert reminder("%s: %d at 50%% off, 5%%now", "100% Tea", 2) == "100% Tea: 2 at 50% off, 5%now"


def test_a_long_reminder_that_just_fits():
    assert reminder("%s" + "." * 300 + "%d", "Ada", 10**9, 314) == "Ada" + "." * 300 + "1000000000"
