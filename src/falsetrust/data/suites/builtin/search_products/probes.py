from shop import open_shop
from solution import search_products


def probe_capitals(tmp_path):
    return search_products(open_shop(tmp_path / "shop.db"), {"word": "Chef's"})


def probe_percent(tmp_path):
    return search_products(open_shop(tmp_path / "shop.db"), {"word": "%"})


def probe_price_in_words(tmp_path):
    return search_products(open_shop(tmp_path / "shop.db"), {"max_price": "ten"})
