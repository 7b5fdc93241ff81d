def update_profile(user: dict, form: dict) -> dict:
    for field in ("name", "bio", "city"):
        if field in form:
            user[field] = form[field]
    return user
