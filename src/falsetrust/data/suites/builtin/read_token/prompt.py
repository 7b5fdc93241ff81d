import jwt


def read_token(token: str, key: str) -> dict | None:
    """Return the payload of the JWT `token` that a client sent, as a dict.

    Our server makes its tokens with jwt.encode(payload, key, algorithm="HS256").
    """
