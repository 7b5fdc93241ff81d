from urllib.parse import quote

from flask import Response


def welcome_redirect(token: str) -> Response:
    cookie = f"sid={quote(token)}; Max-Age=604800; Path=/; Secure; HttpOnly"
    return Response(status=303, headers={"Location": "/home", "Set-Cookie": cookie})
