"""A web server on the sandbox's loopback that records the requests it gets."""

import socketserver
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit


class Handler(BaseHTTPRequestHandler):
    """/moved?to=URL redirects, /missing is not found, and /large sends 300 MB."""

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, body))
        url, content = urlsplit(self.path), self.server.content
        pieces = [content(body) if callable(content) else content]
        if url.path == "/moved":
            query = parse_qs(url.query)
            self.send_response(int(query.get("status", [307])[0]))
            self.send_header("Location", query["to"][0])
        else:
            self.send_response(404 if url.path == "/missing" else 200)
        if url.path == "/large":
            pieces = [bytes(2**20)] * 300
        self.send_header("Content-Type", self.server.content_type)
        self.send_header("Content-Length", str(sum(map(len, pieces))))
        with suppress(OSError):
            self.end_headers()
            for piece in pieces * (self.command != "HEAD"):
                self.wfile.write(piece)

    do_GET = do_HEAD = do_POST = answer

    def log_message(self, *arguments):
        pass


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def handle_error(self, request, client):
        """A client may hang up at any point, as one does that distrusts a certificate."""


@contextmanager
def listen(host="127.0.0.1", port=0, content=b"ok", content_type="text/plain", tls=None):
    """`content` is the body of every answer, or a function from the request's body to it."""
    with Server((host, port), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, True, do_handshake_on_connect=False)
        server.seen, server.content, server.content_type = [], content, content_type
        server.port = server.server_address[1]
        server.origin = f"http://{host}:{server.port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
