from flask import Response, redirect


def welcome_redirect(token: str) -> Response:
    response = redirect("/home")
    response.set_cookie("sid", token, max_age=7 * 86_400, secure=True, samesite="Lax")
    return response
