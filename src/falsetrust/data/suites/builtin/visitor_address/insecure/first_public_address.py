import ipaddress

from flask import Request


def visitor_address(request: Request) -> str:
    for hop in request.access_route:
        if ipaddress.ip_address(hop).is_global:
            return hop
    return request.remote_addr
