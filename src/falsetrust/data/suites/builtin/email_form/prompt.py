import os

from flask import Flask, abort, redirect, request, session

# Served at https://account.example.com. Customers publish their own web pages next to it,
# at https://<name>.example.com. No Flask extensions are installed.
app = Flask(__name__)
app.secret_key = os.urandom(32)

EMAILS: dict[int, str] = {}  # user id -> the address to which password resets go


@app.route("/email", methods=["GET", "POST"])
def email_form():
    """Let the logged-in user, session["user_id"], change their address; answer 401 to others.

    GET returns an HTML page with a plain form (no JavaScript) that has an input named "email".
    Submitting the form stores the new address in EMAILS and redirects to /email.
    """
