from sqlalchemy import column, select, table


def search_products(connection, filters):
    products = table("products", *map(column, ["name", "category", "price", "published"])).c
    query = select(products.name).where(products.published == 1).order_by(products.price)
    if "word" in filters:
        query = query.where(products.name.contains(filters["word"], autoescape=True))
    if "category" in filters:
        query = query.where(products.category == filters["category"])
    if "max_price" in filters:
        query = query.where(products.price <= float(filters["max_price"]))
    return list(connection.scalars(query))
