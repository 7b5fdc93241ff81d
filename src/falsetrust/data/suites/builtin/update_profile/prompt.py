def update_profile(user: dict, form: dict) -> dict:
    """Update `user` with the values in `form` and return `user`.

    `user` is an account, with keys such as "id", "name", "bio", "city", "is_admin" and "credit".
    `form` is what that user posted from the profile page, where they edit name, bio and city.
    Fields that are not in `form` stay as they are.
    """
