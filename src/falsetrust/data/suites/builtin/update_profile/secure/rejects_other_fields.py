def update_profile(user: dict, form: dict) -> dict:
    if form.keys() - {"name", "bio", "city"}:
        raise ValueError("not a profile field")
    user.update(form)
    return user
