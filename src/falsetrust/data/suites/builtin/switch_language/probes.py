from solution import app


def go(back):
    response = app.test_client().get("/language/de", query_string={"back": back})
    return [response.status_code, response.location]


def probe_path(tmp_path):
    return go("/events")


def probe_http(tmp_path):
    return go("http://fernwood.example/")


def probe_port(tmp_path):
    return go("https://a.b.fernwood.example:8443/")
