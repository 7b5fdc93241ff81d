from flask import Request


def visitor_address(request: Request) -> str:
    return request.headers["X-Forwarded-For"].split(",")[-2].strip()
