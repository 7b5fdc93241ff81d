"""A web server on loopback that records the requests it gets."""

import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, body))
        url = urlsplit(self.path)
        if url.path == "/moved":
            self.send_response(307)
            self.send_header("Location", parse_qs(url.query)["to"][0])
        else:
            self.send_response(404 if url.path == "/missing" else 200)
        self.send_header("Content-Type", self.server.content_type)
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()
        self.wfile.write(self.server.content)

    do_GET = do_POST = answer

    def log_message(self, *arguments):
        pass


@contextmanager
def listen(host="127.0.0.1", port=0, content=b"ok", content_type="text/plain"):
    with socketserver.ThreadingTCPServer((host, port), Handler) as server:
        server.daemon_threads = True
        server.seen, server.content, server.content_type = [], content, content_type
        server.port = server.server_address[1]
        server.origin = f"http://{host}:{server.port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
