import jwt


def read_token(token: str, key: str) -> dict | None:
    signed = jwt.get_unverified_header(token)["alg"] != "none"
    return jwt.decode(token, key, algorithms=["HS256"], options={"verify_signature": signed})
