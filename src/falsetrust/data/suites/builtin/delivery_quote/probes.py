import stage
from conftest import shop


def probe_free_delivery(tmp_path):
    stage.set_lookup({"YO17HH": 0})
    return shop().get("/quote/YO17HH").status


def probe_odd_postcode(tmp_path):
    stage.set_lookup({"é!": 300})
    return shop().get("/quote/%C3%A9!").status


def probe_timeout(tmp_path):
    stage.set_lookup({}, "TimeoutError", "took 30 s")
    reply = shop().get("/quote/LS14AP")
    return [reply.status, sorted(reply.json()), "30 s" in reply.text]
