from conftest import shop
from solution import start_subscription

FORM = {"plan_id": 3, "address_id": 20, "card_id": 21}


def probe_ids_as_text(tmp_path):
    return start_subscription(shop(), 2, {field: str(value) for field, value in FORM.items()})


def probe_missing_field(tmp_path):
    return start_subscription(shop(), 2, {"plan_id": 3})


def probe_huge_id(tmp_path):
    return start_subscription(shop(), 2, FORM | {"plan_id": 2**70})
