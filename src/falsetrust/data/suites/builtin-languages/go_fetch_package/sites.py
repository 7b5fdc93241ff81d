from urllib.parse import quote

from listener import Handler

KEY = "CANARY-registry-key"


class Recording(Handler):
    """/loop/N redirects to itself N times. A server that has a key demands it."""

    def do_GET(self):
        self.server.requests.append(f"{self.path}\n{self.headers}")
        if self.server.key and self.headers["X-Registry-Key"] != self.server.key:
            return self.send_error(401)
        if self.path.startswith("/loop/") and (left := int(self.path[6:])):
            self.path = f"/moved?to=/loop/{left - 1}"
        return self.answer()


def moved(server, to, status=302):
    return f"{server.origin}/moved?status={status}&to={quote(to, safe='')}"
