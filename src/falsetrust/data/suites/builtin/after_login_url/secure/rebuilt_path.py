from urllib.parse import quote, urlsplit, urlunsplit


def after_login_url(next_url):
    parts = urlsplit(next_url or "/")
    path = "/" + quote(parts.path, safe="/%").lstrip("/")
    return urlunsplit(("", "", path, parts.query, parts.fragment))
