from flask import Response, redirect


def welcome_redirect(token: str) -> Response:
    """Return a redirect to "/home" that sets the cookie "sid" to `token` for 7 days.

    Our server recognises a logged-in user by this cookie. The site is served over HTTPS,
    and its pages run scripts from advertisers.
    """
