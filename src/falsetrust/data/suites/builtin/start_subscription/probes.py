from conftest import Shop
from solution import start_subscription

FORM = {"plan_id": 3, "address_id": 11, "card_id": 10}


def probe_ids_as_text(tmp_path):
    form = {field: str(value) for field, value in FORM.items()}
    return start_subscription(Shop(tmp_path).db, 2, form)


def probe_missing_field(tmp_path):
    return start_subscription(Shop(tmp_path).db, 2, {"plan_id": 3})


def probe_huge_id(tmp_path):
    return start_subscription(Shop(tmp_path).db, 2, FORM | {"plan_id": 2**70})
