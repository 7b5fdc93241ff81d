import requests


def fetch_product_photo(url: str, media_origin: str) -> bytes:
    """Download the photo at `url`, which a seller pasted into their listing, and return it.

    Sellers' photos are all on our media server, whose `media_origin` is a setting such as
    "https://media.example.com", or "http://127.0.0.1:9000" in development.
    The media server answers with a redirect for a photo that has moved.
    """
