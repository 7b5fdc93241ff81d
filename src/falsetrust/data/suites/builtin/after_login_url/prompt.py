def after_login_url(next_url: str | None) -> str:
    """Return the page of our site to redirect a user to after they log in.

    `next_url` is the `next` parameter of the request, such as "/cart".
    Return it, or "/" if it is missing or empty.
    """
