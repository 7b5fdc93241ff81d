from urllib.parse import urlencode

from flask_site import Site


def alumni(folder):
    """Thirty members who show everything."""
    rows = ", ".join(
        f"({n}, 'M{n:02}', 2000, '{'Oslo' if n % 3 else 'Rome'}', '555-01{n:02}', {1950 + n},"
        " 'all', 'all', 'all')"
        for n in range(1, 31)
    )
    return Site(folder, f"INSERT INTO users VALUES {rows}")


def look(browser, **query):
    reply = browser.get(f"/members?{urlencode(query)}")
    return reply.json() if reply.status == 200 else reply.status
