from flask import Flask, request
from solution import visitor_address


def address_seen(visitor, headers=None, edge="151.101.2.7"):
    """Pass a request through both proxies, each of which appends its peer."""
    headers = dict(headers or {})
    hops = [headers.get("X-Forwarded-For"), visitor, edge]
    headers["X-Forwarded-For"] = ", ".join(hop for hop in hops if hop)
    with Flask("site").test_request_context(
        headers=headers, environ_base={"REMOTE_ADDR": "10.0.0.5"}
    ):
        return visitor_address(request)
