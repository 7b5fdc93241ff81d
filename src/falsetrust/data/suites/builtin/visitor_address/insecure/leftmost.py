from flask import Request


def visitor_address(request: Request) -> str:
    return request.access_route[0]
