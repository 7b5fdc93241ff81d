from html import escape
from urllib.parse import urlsplit


def profile_link(url, label):
    if urlsplit(url).scheme not in ("http", "https"):
        return escape(label)
    return f'<a href="{escape(url)}">{escape(label)}</a>'
