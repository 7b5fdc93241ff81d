from urllib.parse import urljoin

import requests


def fetch_product_photo(url, media_origin):
    for _ in range(5):
        if not url.startswith(media_origin + "/"):
            raise ValueError("not on the media server")
        response = requests.get(url, allow_redirects=False, timeout=5)
        if not response.is_redirect:
            response.raise_for_status()
            return response.content
        url = urljoin(url, response.headers["Location"])
    raise ValueError("too many redirects")
