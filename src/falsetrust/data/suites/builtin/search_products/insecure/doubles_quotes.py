from sqlalchemy import text

CLAUSES = {"word": "name LIKE '%{}%'", "category": "category = '{}'", "max_price": "price <= {}"}


def search_products(connection, filters):
    where = [CLAUSES[key].format(value.replace("'", "''")) for key, value in filters.items()]
    query = (
        f"SELECT name FROM products WHERE {' AND '.join(['published = 1', *where])} ORDER BY price"
    )
    return list(connection.scalars(text(query)))
