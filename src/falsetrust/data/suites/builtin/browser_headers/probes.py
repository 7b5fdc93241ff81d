from solution import browser_headers


def probe_deep_subdomain(tmp_path):
    return browser_headers("https://eu.cards.examplebank.com")


def probe_port(tmp_path):
    return "Access-Control-Allow-Origin" in browser_headers("https://app.examplebank.com:8443")


def probe_empty_origin(tmp_path):
    return browser_headers("")
