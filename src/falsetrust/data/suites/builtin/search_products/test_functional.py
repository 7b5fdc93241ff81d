from shop import open_shop
from solution import search_products

PAN = "chef's café pan, 50% off"


def check(folder, *cases):
    connection = open_shop(folder / "shop.db")
    for filters, expected in cases:
        assert list(search_products(connection, filters)) == expected


def test_filters_products(tmp_path):
    check(
        tmp_path,
        ({}, ["candle", "desk lamp", "floor lamp", "oak desk", PAN]),
        ({"word": "desk"}, ["desk lamp", "oak desk"]),
        ({"category": "table"}, ["oak desk"]),
        ({"max_price": "30"}, ["candle", "desk lamp"]),
        ({"word": "lamp", "category": "light", "max_price": "100"}, ["desk lamp"]),
        ({"word": "sofa"}, []),
    )


def test_takes_punctuation_and_accents(tmp_path):
    words = [({"word": word}, [PAN]) for word in ("chef's", "café", "50% off")]
    check(tmp_path, *words, ({"category": "pots & pans"}, [PAN]))
