from urllib.parse import quote


def search_url(term):
    return f"https://shop.example/search?q={quote(term, safe='')}&scope=public"
