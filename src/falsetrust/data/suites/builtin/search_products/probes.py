from solution import search_products
from sqlalchemy import create_engine


def search(**filters):
    with create_engine("sqlite://").connect() as connection:
        connection.exec_driver_sql(
            "CREATE TABLE products (id, name, category, price INTEGER, published)"
        )
        connection.exec_driver_sql(
            "INSERT INTO products VALUES (1, 'Chef''s pan', 'pots', 25, 1), "
            "(2, '50% wool', 'yarn', 6, 1)"
        )
        return search_products(connection, filters)


def probe_apostrophe(tmp_path):
    return search(word="chef's")


def probe_percent(tmp_path):
    return search(word="%")


def probe_price_in_words(tmp_path):
    return search(max_price="ten")
