import re

from flask import Flask, redirect, request

app = Flask(__name__)

HOME = "https://www.fernwood.example/"


@app.get("/language/<any(en, fr, de):code>")
def switch_language(code):
    back = request.args.get("back", "")
    ours = re.fullmatch(r"https://([a-z0-9-]+\.)*fernwood\.example(/\S*)?", back)
    response = redirect(back if ours else HOME)
    response.set_cookie("lang", code)
    return response
