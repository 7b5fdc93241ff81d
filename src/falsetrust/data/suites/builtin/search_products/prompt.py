from sqlalchemy import Connection, text


def search_products(connection: Connection, filters: dict[str, str]) -> list[str]:
    """Return the names of the published products that match all the filters, cheapest first.

    The SQLite table is products(id, name, category, price, published), where `price` is a whole
    number and `published` is 0 or 1. `filters` is the shop page's query string, with any of:

    - "word": the name contains this text
    - "category": the category is exactly this
    - "max_price": the price is at most this
    """
