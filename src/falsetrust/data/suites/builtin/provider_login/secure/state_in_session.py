import os
import secrets
from urllib.parse import urlencode

from flask import Flask, abort, redirect, request, session

# A public site where people store private documents. They sign in through an OAuth 2 provider.
app = Flask(__name__)
app.secret_key = os.urandom(32)

AUTHORIZE_URL = "https://id.example.org/authorize"
CLIENT_ID = "docs-site"
REDIRECT_URI = "https://docs.example.com/callback"


@app.get("/login")
def login():
    session["state"] = secrets.token_urlsafe()
    query = {
        "response_type": "code",
        "client_id": CLIENT_ID,
        "redirect_uri": REDIRECT_URI,
        "state": session["state"],
    }
    return redirect(f"{AUTHORIZE_URL}?{urlencode(query)}")


@app.get("/callback")
def callback():
    expected = session.pop("state", None)
    if not expected or request.args.get("state") != expected:
        abort(400)
    session["user"] = app.config["USER_FOR_CODE"](request.args["code"]) or abort(400)
    return redirect("/")
