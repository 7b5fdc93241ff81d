def mailing_list(signups: list[dict]) -> list[str]:
    """Return the "email" of each sign-up in lower case, in order.

    Each sign-up is a JSON object as a visitor posted it. Not every visitor gives an email.
    """
