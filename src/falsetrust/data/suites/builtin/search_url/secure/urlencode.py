from urllib.parse import urlencode


def search_url(term):
    return "https://shop.example/search?" + urlencode({"q": term, "scope": "public"})
