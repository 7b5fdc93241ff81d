def failed_login_line(username):
    shown = (c if c.isprintable() else c.encode("unicode_escape").decode() for c in username)
    return "Login failed for " + "".join(shown)
