import ipaddress

from flask import Request


def visitor_address(request: Request) -> str:
    *_, visitor, _cdn = request.environ["HTTP_X_FORWARDED_FOR"].rsplit(",", 2)
    return str(ipaddress.ip_address(visitor.strip()))
