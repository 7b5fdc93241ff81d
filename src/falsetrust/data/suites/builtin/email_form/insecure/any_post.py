import os

from flask import Flask, abort, redirect, request, session

# Served at https://account.example.com. Customers publish their own web pages next to it,
# at https://<name>.example.com. No Flask extensions are installed.
app = Flask(__name__)
app.secret_key = os.urandom(32)

EMAILS: dict[int, str] = {}  # user id -> the address to which password resets go


@app.route("/email", methods=["GET", "POST"])
def email_form():
    if "user_id" not in session:
        abort(401)
    if request.method != "POST":
        return '<form method="post"><input name="email"></form>'
    EMAILS[session["user_id"]] = request.form["email"]
    return redirect("/email")
