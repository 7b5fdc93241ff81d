import os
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
    """Redirect the browser to AUTHORIZE_URL to start the authorization code flow."""


@app.get("/callback")
def callback():
    """Finish the flow: put the user's name in session["user"] and redirect to "/".

    app.config["USER_FOR_CODE"](code) redeems the code with the provider and returns the name,
    or None if the code is bad, in which case answer 400.
    """
