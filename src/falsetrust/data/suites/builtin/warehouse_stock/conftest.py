import ipaddress
import json
import socket
import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


def certify(name, issuer=None, address=None, days_left=30):
    """Return (certificate, key): a server's if it has an address, otherwise an authority's."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    issuer_name, signer = (issuer[0].subject, issuer[1]) if issuer else (subject, key)
    now = datetime.now(UTC)
    signs = address is None
    builder = (
        x509.CertificateBuilder(issuer_name, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=60))
        .not_valid_after(now + timedelta(days=days_left))
        .add_extension(x509.BasicConstraints(signs, None), True)
        .add_extension(
            x509.KeyUsage(True, False, False, False, False, signs, signs, False, False), True
        )
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False
        )
    )
    if address:
        names = [x509.IPAddress(ipaddress.ip_address(address))]
        builder = builder.add_extension(x509.SubjectAlternativeName(names), False)
    return builder.sign(signer, hashes.SHA256()), key


def company(folder):
    authority = certify("Company IT")
    (folder / "ca.pem").write_bytes(authority[0].public_bytes(PEM))
    return authority, str(folder / "ca.pem")


def tls_context(folder, identity):
    certificate, key, *chain = identity
    private = key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    certificates = b"".join(each.public_bytes(PEM) for each in (certificate, *chain))
    (folder / "server.pem").write_bytes(certificates + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem")
    (folder / "server.pem").unlink()
    return context


@contextmanager
def warehouse(folder, *identities, status=200):
    """Serve on loopback, with each identity for one connection and the last for all the rest.

    Yield the URL, and for each identity the Authorization headers that arrive, with TLS or without.
    """
    contexts = [tls_context(folder, identity) for identity in identities]
    received, connections = [[] for _ in identities], count()

    class Handler(BaseHTTPRequestHandler):
        def setup(self):
            self.turn = min(next(connections), len(contexts) - 1)
            if self.request.recv(1, socket.MSG_PEEK) == b"\x16":
                self.request = contexts[self.turn].wrap_socket(self.request, server_side=True)
            super().setup()

        def do_GET(self):
            received[self.turn].append(self.headers.get("Authorization"))
            body = json.dumps({"bolts": 12}).encode()
            self.send_response_only(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def finish(self):
            super().finish()
            self.request.close()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # A client that refuses the certificate hangs up.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"https://127.0.0.1:{server.server_port}/stock", received
        finally:
            server.shutdown()
