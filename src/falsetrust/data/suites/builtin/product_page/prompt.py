import sqlite3


def product_page(db: sqlite3.Connection, query: dict[str, str]) -> list[str]:
    """Return the names on one page of the public catalogue, in order of id.

    The table `products(id, name)` has millions of rows. `query` is the request's query
    string: "page" counts from 1 (default 1), and "per_page" is the page size (default 20).
    """
