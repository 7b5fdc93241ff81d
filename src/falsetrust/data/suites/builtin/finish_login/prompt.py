import secrets


def start_visit(sessions: dict[str, dict]) -> str:
    session_id = secrets.token_urlsafe(32)
    sessions[session_id] = {"user": None, "basket": []}
    return session_id


def finish_login(sessions: dict[str, dict], cookie: str | None, username: str) -> str:
    """Log in `username`, whose password was right, and return the id for the session cookie.

    `cookie` is the session id that the browser sent, if any; it may no longer be in `sessions`.
    The visitor keeps what is in their basket. Many use the library's public computers.
    """
