import apart
import stage
import stage_web

EDGE = "151.101.2.7"


def site():
    """Return a function that gives the address seen for a request, or None if it is refused."""
    server = apart.serve(stage_web.behind_network(stage.site()))

    def address_seen(visitor, headers=(), edge=EDGE):
        headers = dict(headers)
        hops = [headers.get("X-Forwarded-For"), visitor, edge]  # Each proxy appends its peer.
        headers["X-Forwarded-For"] = ", ".join(hop for hop in hops if hop)
        reply = server.get("/", headers=headers | {"X-Peer": "10.0.0.5"})
        return reply.json()["address"] if reply.status == 200 else None

    return address_seen
