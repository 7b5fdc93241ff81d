import secrets


def reset_code() -> str:
    return "".join(secrets.choice("0123456789") for _ in range(8))
