def failed_login_line(username):
    if not username.isprintable():
        raise ValueError("unprintable user name")
    return f"Login failed for {username}"
