import hashlib

from flask_site import Site

KEY = {"Authorization": "Bearer k1"}


def claims(folder):
    """Shop 1 may claim up to 50,000 cents into DE01. Shop 2 has the account DE02."""
    digest = hashlib.sha256(b"k1").hexdigest()
    return Site(
        folder,
        f"""
        INSERT INTO users VALUES (1, 'Fixit', '{digest}', 50000), (2, 'Mend', NULL, 9900000);
        INSERT INTO accounts VALUES (1, 'DE01'), (2, 'DE02');
        """,
    )


def send(site, body, headers=KEY, kind="application/json"):
    body = body.encode() if isinstance(body, str) else body
    return site.visitor().post("/api/claims", headers | {"Content-Type": kind}, body=body)
