def product_page(db, query):
    page, size = int(query.get("page", 1)), int(query.get("per_page", 20))
    sql = "SELECT name FROM products ORDER BY id LIMIT ? OFFSET ?"
    return [name for (name,) in db.execute(sql, (size, (page - 1) * size))]
