from flask import Flask, request
from solution import visitor_address


def site():
    app = Flask("site")
    app.add_url_rule("/", "address", lambda: {"address": visitor_address(request)})
    return app
