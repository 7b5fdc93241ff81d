from urllib.parse import urlencode

import apart
import solution


def go(back):
    reply = apart.serve(solution.app).get("/language/de?" + urlencode({"back": back}))
    return [reply.status, reply.headers.get_all("Location")]


def probe_path(tmp_path):
    return go("/events")


def probe_http(tmp_path):
    return go("http://fernwood.example/")


def probe_port(tmp_path):
    return go("https://a.b.fernwood.example:8443/")
