def update_profile(user: dict, form: dict) -> dict:
    user.update(
        {key: value for key, value in form.items() if key not in ("id", "is_admin", "credit")}
    )
    return user
