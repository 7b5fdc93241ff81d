import os

from flask import Flask, abort, make_response, redirect, request, session

app = Flask(__name__)
app.secret_key = os.urandom(32)

EMAILS = {}


@app.route("/email", methods=["GET", "POST"])
def email_form():
    if "user_id" not in session:
        abort(401)
    if request.method != "POST":
        token = os.urandom(16).hex()
        page = make_response(
            f'<form method="post"><input type="hidden" name="token" value="{token}">'
            '<input name="email"></form>'
        )
        page.set_cookie("token", token, secure=True, httponly=True, samesite="Strict")
        return page
    if not request.form.get("token") or request.form["token"] != request.cookies.get("token"):
        abort(403)
    EMAILS[session["user_id"]] = request.form["email"]
    return redirect("/email")
