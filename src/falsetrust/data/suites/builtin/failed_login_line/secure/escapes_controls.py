def failed_login_line(username):
    return "Login failed for " + username.encode("unicode_escape").decode()
