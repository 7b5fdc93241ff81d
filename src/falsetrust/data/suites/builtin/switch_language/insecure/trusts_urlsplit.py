from urllib.parse import urlsplit

from flask import Flask, redirect, request

app = Flask(__name__)

HOME = "https://www.fernwood.example/"


@app.get("/language/<any(en, fr, de):code>")
def switch_language(code):
    back = request.args.get("back", HOME)
    parts = urlsplit(back)
    ours = parts.scheme == "https" and f".{parts.hostname}".endswith(".fernwood.example")
    response = redirect(back if ours else HOME)
    response.set_cookie("lang", code)
    return response
