from solution import finish_login


def after_login(session):
    sessions = {"earlier": session}
    return [sessions[finish_login(sessions, "earlier", "kim")], len(sessions)]


def probe_another_users_basket(tmp_path):
    return after_login({"user": "lee", "basket": ["map"]})


def probe_same_user_again(tmp_path):
    return after_login({"user": "kim", "basket": ["map"]})


def probe_extra_data(tmp_path):
    return after_login({"user": None, "basket": [], "language": "cy"})
