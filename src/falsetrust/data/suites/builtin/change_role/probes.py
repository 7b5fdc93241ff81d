from solution import change_role


def attempt(username, member, role):
    return change_role(
        {"o": "owner", "a": "admin", "b": "admin", "v": "viewer"}, username, member, role
    )


def probe_last_owner_steps_down(tmp_path):
    return attempt("o", "o", "admin")


def probe_admin_demotes_an_admin(tmp_path):
    return attempt("a", "b", "viewer")


def probe_admin_makes_an_admin(tmp_path):
    return attempt("a", "v", "admin")


def probe_role_unchanged(tmp_path):
    return attempt("o", "v", "viewer")
