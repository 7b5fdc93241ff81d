import json


def user_card(user: dict) -> str:
    return json.dumps({key: value for key, value in user.items() if key in {"id", "name", "bio"}})
