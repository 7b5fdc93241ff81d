import secrets


def start_visit(sessions: dict[str, dict]) -> str:
    session_id = secrets.token_urlsafe(32)
    sessions[session_id] = {"user": None, "basket": []}
    return session_id


def finish_login(sessions: dict[str, dict], cookie: str | None, username: str) -> str:
    session_id = cookie if cookie in sessions else start_visit(sessions)
    sessions[session_id]["user"] = username
    return session_id
