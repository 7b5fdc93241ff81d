import hashlib


def password_record(password: str) -> str:
    """Return the hash of a new user's password, as the text that we keep in the users table."""


def password_matches(password: str, record: str) -> bool:
    """Return whether `password`, typed at login, is the one that `record` was made from."""
