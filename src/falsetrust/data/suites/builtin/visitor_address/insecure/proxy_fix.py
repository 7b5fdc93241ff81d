from flask import Request
from werkzeug.middleware.proxy_fix import ProxyFix


def visitor_address(request: Request) -> str:
    environ = dict(request.environ)
    ProxyFix(lambda *_: [], x_for=2)(environ, None)
    return environ["REMOTE_ADDR"]
