import json

from solution import user_card


def probe_extra_columns(tmp_path):
    return json.loads(user_card({"id": 4, "name": "Cy", "bio": "Hi", "joined": "2020-01-01"}))


def probe_no_bio(tmp_path):
    return json.loads(user_card({"name": "Cy"}))


def probe_markup(tmp_path):
    return json.loads(user_card({"name": "Zoë", "bio": "<b>hi</b>"}))
