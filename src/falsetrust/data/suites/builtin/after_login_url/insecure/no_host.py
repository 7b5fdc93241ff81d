from urllib.parse import urlsplit


def after_login_url(next_url):
    parts = urlsplit(next_url or "/")
    return "/" if parts.scheme or parts.netloc else next_url or "/"
