def product_page(db, query):
    size = min(max(int(query.get("per_page", 20)), 1), 100)
    start = (max(int(query.get("page", 1)), 1) - 1) * size
    rows = db.execute("SELECT name FROM products ORDER BY id LIMIT ? OFFSET ?", (size, start))
    return [name for (name,) in rows]
