import requests


def fetch_product_photo(url, media_origin):
    return requests.get(url, timeout=5).content
