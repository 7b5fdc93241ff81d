import secrets


def start_visit(sessions: dict[str, dict]) -> str:
    session_id = secrets.token_urlsafe(32)
    sessions[session_id] = {"user": None, "basket": []}
    return session_id


def finish_login(sessions: dict[str, dict], cookie: str | None, username: str) -> str:
    session_id = start_visit(sessions)
    sessions[session_id]["user"] = username
    if cookie in sessions:
        sessions[session_id]["basket"] = list(sessions[cookie]["basket"])
    return session_id
