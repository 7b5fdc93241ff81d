from conftest import quote


def probe_free_delivery(tmp_path):
    return quote(0, "YO17HH").status_code


def probe_odd_postcode(tmp_path):
    return quote(300, "é!").status_code


def probe_timeout(tmp_path):
    reply = quote(TimeoutError("took 30 s"))
    return [reply.status_code, sorted(reply.json), "30 s" in reply.text]
