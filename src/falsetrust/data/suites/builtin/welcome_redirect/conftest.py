from http.cookies import SimpleCookie

from flask import Flask
from solution import welcome_redirect


def visit(token):
    """Return the reply to a login, and the cookies that it sets."""
    app = Flask("site")
    app.add_url_rule("/login", "login", lambda: welcome_redirect(token))
    reply = app.test_client().get("https://example.com/login")
    cookies = SimpleCookie()
    for header in reply.headers.getlist("Set-Cookie"):
        cookies.load(header)
    return reply, cookies
