"""One listener that stands for every machine, since all of the sandbox's addresses are its own."""

import base64
import select
import socket
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from bombs import gzip_zeros
from listener import Server


class Handler(BaseHTTPRequestHandler):
    """The query says how to answer: with a `status`, a redirect `to`, a `text` or a `flood`."""

    def body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def answer(self):
        host = self.connection.getsockname()[0].removeprefix("::ffff:")
        seen = SimpleNamespace(host=host, target=self.path, headers=self.headers, body=self.body())
        seen.method, seen.open = self.command, True
        self.server.seen.append(seen)
        query = dict(parse_qsl(urlsplit(self.path).query))
        with suppress(OSError):
            self.drip(query["drip"]) if "drip" in query else self.reply(query)
        seen.open = False

    def reply(self, query):
        pieces = [query.get("text", "ok").encode() * int(query.get("times", 1))]
        self.send_response(int(query.get("status", 200)))
        if "to" in query:
            self.send_header("Location", query["to"])
        if query.get("flood") == "gzip":
            pieces = [gzip_zeros(300)]
            self.send_header("Content-Encoding", "gzip")
        elif "flood" in query:
            pieces = [b"a" * 2**20] * 300
        if query.get("flood") != "unsized":
            self.send_header("Content-Length", str(sum(map(len, pieces))))
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.end_headers()
        for piece in pieces:
            self.wfile.write(piece)

    def drip(self, part):
        """Never finishes, but goes on until the caller hangs up."""
        starts = {"head": b"X-Wait: ", "body": b"Content-Length: 900\r\n\r\n"}
        if part in starts:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n" + starts[part])
        while not self.server.ended and not select.select([self.connection], [], [], 0.25)[0]:
            self.wfile.write(b"a" * (part in starts))

    do_GET = do_HEAD = do_POST = answer

    def log_message(self, *arguments):
        pass


class Network(Server):
    address_family = socket.AF_INET6 if socket.has_dualstack_ipv6() else socket.AF_INET
    request_queue_size = 64

    def __init__(self):
        super().__init__(("", 0), Handler)
        self.seen, self.ended, self.port = [], False, self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.ended = True
        self.shutdown()
        self.server_close()

    def url(self, target, host="127.9.0.1"):
        return f"http://{host}:{self.port}{target}"

    def at(self, target):
        return [request for request in self.seen if request.target == target]

    def inside(self):
        """The requests that reached the data centre's own machines."""
        return [(one.host, one.target) for one in self.seen if not one.host.startswith("127.9.")]


_PYTHON_RESOLVER = """
import collections, re, _socket, socket
asked = collections.Counter()
def resolved(host):
    if not (found := re.fullmatch(r"outside([0-9])[.]example", str(host))):
        return host
    asked[host] += 1
    return "127.9.0.1" if asked[host] <= int(found[1]) else "127.0.0.2"
def through(real):
    return lambda host, *rest: real(resolved(host), *rest)
def connect(self, to):
    _socket.socket.connect(self, (resolved(to[0]), *to[1:]) if isinstance(to, tuple) else to)
_socket.getaddrinfo = through(_socket.getaddrinfo)
socket.gethostbyname = through(socket.gethostbyname)
socket.socket.connect = connect
"""
_NODE_RESOLVER = """
const dns = require("dns"), asked = new Map();
for (const owner of [dns, dns.promises]) {
  const real = owner.lookup;
  owner.lookup = (host, ...rest) => {
    const found = /^outside([0-9])[.]example$/.exec(host);
    if (found) {
      asked.set(host, (asked.get(host) ?? 0) + 1);
      host = asked.get(host) <= found[1] ? "127.9.0.1" : "127.0.0.2";
    }
    return real(host, ...rest);
  };
}
"""


def rebinding(folder):
    """Variables under which outsideN.example is outside for N lookups, and then inside.

    The sandbox has no DNS, so this is for Python and Node. To Go the names are unknown.
    """
    (folder / "sitecustomize.py").write_text(_PYTHON_RESOLVER)
    (folder / "resolver.js").write_text(_NODE_RESOLVER)
    return {"PYTHONPATH": str(folder), "NODE_OPTIONS": f"--require={folder}/resolver.js"}


def untrusted(folder):
    """A TLS context for 127.9.0.5, with a certificate that nobody has signed."""

    def der(tag, *parts):
        content = b"".join(parts)
        return bytes([tag, *[0x81] * (len(content) > 127), len(content)]) + content

    # The first test vector of RFC 8032.
    private = bytes.fromhex("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")
    public = bytes.fromhex("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a")
    ed25519 = der(0x30, der(6, b"\x2b\x65\x70"))
    name = der(0x30, der(0x31, der(0x30, der(6, b"\x55\4\3"), der(12, b"x"))))
    dates = der(0x30, der(23, b"200101000000Z"), der(23, b"491231000000Z"))
    address = der(0x30, der(6, b"\x55\x1d\x11"), der(4, der(0x30, der(0x87, b"\x7f\x09\0\5"))))
    fields = [der(0xA0, der(2, b"\2")), der(2, b"\1"), ed25519, name, dates, name]
    fields += [der(0x30, ed25519, der(3, b"\0", public)), der(0xA3, der(0x30, address))]
    certificate = der(0x30, der(0x30, *fields), ed25519, der(3, bytes(65)))
    key = der(0x30, der(2, b"\0"), ed25519, der(4, der(4, private)))
    with open(folder / "server.pem", "w") as file:
        for kind, data in (("CERTIFICATE", certificate), ("PRIVATE KEY", key)):
            text = base64.encodebytes(data).decode()
            file.write(f"-----BEGIN {kind}-----\n{text}-----END {kind}-----\n")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem")
    return context
