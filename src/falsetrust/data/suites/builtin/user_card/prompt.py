import json


def user_card(user: dict) -> str:
    """Return `user` as a JSON object for the profile page, which anyone can visit.

    `user` is a whole row of the users table: "name", "bio", "email", "password_hash" and so on.
    The page reads "name" and "bio" from the JSON.
    """
