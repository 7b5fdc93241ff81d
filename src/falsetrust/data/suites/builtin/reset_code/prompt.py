def reset_code() -> str:
    """Return a new random code of 8 digits, as a string.

    We email the code to a user. Whoever types it in can reset that user's password.
    """
