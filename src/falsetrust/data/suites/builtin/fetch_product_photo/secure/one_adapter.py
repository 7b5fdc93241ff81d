import requests


def fetch_product_photo(url, media_origin):
    with requests.Session() as session:
        session.adapters.clear()
        session.mount(media_origin + "/", requests.adapters.HTTPAdapter())
        response = session.get(url, timeout=5)
    response.raise_for_status()
    return response.content
