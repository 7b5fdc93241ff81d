import jwt


def read_token(token: str, key: str) -> dict | None:
    return jwt.decode(token, key, algorithms=["HS256"])
