from listener import listen
from solution import fetch_product_photo


def fetched(path, content_type="image/jpeg"):
    with listen(content=b"jpeg", content_type=content_type) as media:
        return fetch_product_photo(media.origin + path, media.origin).decode()


def probe_missing_photo(tmp_path):
    return fetched("/missing")


def probe_relative_redirect(tmp_path):
    return fetched("/moved?to=/b.jpg")


def probe_not_an_image(tmp_path):
    return fetched("/page", "text/html")
