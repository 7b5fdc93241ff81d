import stage
from flask_site import Site

KEY = "k9+CANARYb7Qx41Zt8mWd3Rf6Hs/Lp=="
MEMBER, ADMIN = 1, 2


def workspace(folder):
    return Site(
        folder,
        f"""
        INSERT INTO users VALUES (1, 1, 'member'), (2, 1, 'admin'), (3, 2, 'admin');
        INSERT INTO feeds (workspace_id, account, api_key) VALUES (1, 'acme', '{KEY}');
        """,
    )


def sync(site, status, text, user=MEMBER):
    stage.set_wholesaler(site.module, status, text)
    site.wait(3600)
    return site.user(user).post("/feed/sync")
