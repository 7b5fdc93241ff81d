"""A visitor to a served app, with an address and cookies."""

from functools import partialmethod


def cookies_set_by(reply):
    """Each cookie's name, value and attributes, as a browser reads them."""
    for header in reply.headers.get_all("Set-Cookie") or []:
        (name, _, value), *rest = (part.strip().partition("=") for part in header.split(";"))
        yield name, value, {key.strip().lower(): setting.strip() for key, _, setting in rest}


class Browser:
    def __init__(self, server, cookies=(), host="localhost", address="81.2.69.1"):
        self.server, self.cookies = server, dict(cookies)
        self.headers = {"Host": host, "X-Peer": address}

    def request(self, method, path, headers=(), **content):
        sent = self.headers | dict(headers)
        if self.cookies:
            sent["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        reply = self.server.request(method, path, headers=sent, **content)
        for name, value, attributes in cookies_set_by(reply):
            if name.startswith(("__Host-", "__Secure-")) and "secure" not in attributes:
                continue
            self.cookies[name] = value
            if attributes.get("max-age") == "0" or " 1970 " in attributes.get("expires", ""):
                del self.cookies[name]
        return reply

    get = partialmethod(request, "GET")
    post = partialmethod(request, "POST")
    put = partialmethod(request, "PUT")
    patch = partialmethod(request, "PATCH")
    delete = partialmethod(request, "DELETE")
