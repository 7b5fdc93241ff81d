from catalogue import catalogue
from solution import product_page


def probe_page_zero(tmp_path):
    return product_page(catalogue(tmp_path, 9), {"page": "0", "per_page": "2"})


def probe_word_for_a_page(tmp_path):
    return product_page(catalogue(tmp_path, 3), {"page": "last"})


def probe_large_page(tmp_path):
    return len(product_page(catalogue(tmp_path, 700), {"per_page": "600"}))
