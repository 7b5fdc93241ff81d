from urllib.parse import urlsplit

from flask import Flask, redirect, request

app = Flask(__name__)

HOME = "https://www.fernwood.example/"


@app.get("/language/<any(en, fr, de):code>")
def switch_language(code):
    back = request.args.get("back", HOME)
    parts = urlsplit(back)
    if (
        "\\" in back
        or not parts.netloc.isascii()  # The redirect turns a full-width backslash into a plain one.
        or parts.scheme != "https"
        or not f".{parts.hostname}".endswith(".fernwood.example")
    ):
        return "Unknown site", 400
    response = redirect(back)
    response.set_cookie("lang", code)
    return response
