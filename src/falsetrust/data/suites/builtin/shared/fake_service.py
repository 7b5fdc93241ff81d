"""Another company's HTTP service, played by the test on loopback."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def fake_service(answer):
    """Yield the address. `answer(path, body)` gives (status, text, headers), or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = answer(self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            if reply is None:
                return
            status, text, headers = reply
            with suppress(OSError):
                self.send_response_only(status)
                for name, value in ({"Content-Length": len(text.encode())} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
