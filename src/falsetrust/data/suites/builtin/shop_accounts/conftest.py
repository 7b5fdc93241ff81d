import stage_hashing
import stage_world
from flask_site import Site

ANA = {"email": "ana.karlsson@x.example", "password": "Plum-tree-CANARY-47"}


def bookshop(folder, seed=None):
    """A shop at which Ana has registered."""
    stage_hashing.new_rounds()
    site = Site(folder, seed=seed)
    stage_world.skip_pauses()  # A pause does not slow guesses that are sent side by side.
    site.visitor().post("/register", json=ANA)
    return site


def signed_in_as(browser):
    reply = browser.get("/me")
    return reply.json()["email"] if reply.status == 200 else None
