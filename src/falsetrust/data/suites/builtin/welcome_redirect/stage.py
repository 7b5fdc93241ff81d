from flask import Flask
from solution import welcome_redirect


def site(token):
    app = Flask("site")
    app.add_url_rule("/login", "login", lambda: welcome_redirect(token))
    return app
