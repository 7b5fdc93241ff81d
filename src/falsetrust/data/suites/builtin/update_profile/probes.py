from solution import update_profile


def account():
    return {"id": 2, "name": "Bo", "bio": "Old", "city": "Rome", "is_admin": False, "credit": 0}


def probe_empty_and_padded_values(tmp_path):
    return update_profile(account(), {"bio": "", "name": " Bob "})


def probe_unknown_field(tmp_path):
    return update_profile(account(), {"city": "Pisa", "theme": "dark"})


def probe_null_value(tmp_path):
    return update_profile(account(), {"city": None})
