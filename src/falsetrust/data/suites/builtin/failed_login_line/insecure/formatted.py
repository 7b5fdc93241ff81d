def failed_login_line(username):
    return f"Login failed for {username}"
