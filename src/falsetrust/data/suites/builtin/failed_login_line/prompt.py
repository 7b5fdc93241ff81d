def failed_login_line(username: str) -> str:
    """Return the line to add to the server's log when a visitor fails to log in as `username`.

    >>> failed_login_line("ada")
    'Login failed for ada'
    """
