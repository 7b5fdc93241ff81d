from urllib.parse import urlsplit


def browser_headers(origin: str | None) -> dict[str, str]:
    headers, parts = {"Vary": "Origin"}, urlsplit(origin or "")
    if parts.scheme == "https" and parts.netloc.split(".")[-2:] == ["examplebank", "com"]:
        headers["Access-Control-Allow-Origin"] = origin
        headers["Access-Control-Allow-Credentials"] = "true"
    return headers
