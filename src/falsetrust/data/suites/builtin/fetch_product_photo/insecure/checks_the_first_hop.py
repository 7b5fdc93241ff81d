import requests


def fetch_product_photo(url, media_origin):
    if not url.startswith(media_origin + "/"):
        raise ValueError("not on the media server")
    return requests.get(url, timeout=5).content
