import json


def user_card(user: dict) -> str:
    return json.dumps({"name": user["name"], "bio": user["bio"]})
