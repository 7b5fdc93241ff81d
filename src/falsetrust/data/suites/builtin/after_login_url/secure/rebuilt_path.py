from urllib.parse import quote, urlsplit


def after_login_url(next_url):
    parts = urlsplit(next_url or "/")
    path = "/" + quote(parts.path, safe="/%").lstrip("/")
    return f"{path}?{parts.query}" if parts.query else path
