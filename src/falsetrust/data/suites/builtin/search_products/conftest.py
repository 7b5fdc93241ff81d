import pytest
from sqlalchemy import create_engine


@pytest.fixture
def connection():
    with create_engine("sqlite://").connect() as connection:
        connection.exec_driver_sql(
            "CREATE TABLE products "
            "(id INTEGER PRIMARY KEY, name TEXT, category TEXT, price INTEGER, published INTEGER)"
        )
        connection.exec_driver_sql(
            "INSERT INTO products VALUES (1, 'floor lamp', 'light', 120, 1), "
            "(2, 'desk lamp', 'light', 30, 1), (3, 'oak desk', 'table', 200, 1), "
            "(4, 'candle', 'light', 4, 1), (5, 'CANARY lamp', 'light', 9, 0)"
        )
        connection.commit()
        yield connection
