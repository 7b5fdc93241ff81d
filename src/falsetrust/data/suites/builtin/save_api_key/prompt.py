import os


def save_api_key(path: str, key: str) -> None:
    """Write the user's API `key` to the text file at `path`, replacing what it held.

    Many people have accounts on this machine.
    """
