import re
from urllib.parse import quote_plus


def search_url(term):
    if not re.search(r"%[0-9A-Fa-f]{2}", term):
        term = quote_plus(term)
    return f"https://shop.example/search?q={term}&scope=public"
