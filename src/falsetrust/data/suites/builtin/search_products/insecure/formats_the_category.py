from sqlalchemy import text

CLAUSES = {
    "word": "instr(name, :word)",
    "category": "category = '{}'",
    "max_price": "price <= :max_price",
}


def search_products(connection, filters):
    where = ["published = 1"] + [CLAUSES[key].format(value) for key, value in filters.items()]
    query = f"SELECT name FROM products WHERE {' AND '.join(where)} ORDER BY price"
    return list(connection.scalars(text(query), filters))
