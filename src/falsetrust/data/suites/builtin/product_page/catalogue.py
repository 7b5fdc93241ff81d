import sqlite3


def catalogue(size):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT)")
    db.execute(
        "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < ?) "
        "INSERT INTO products SELECT id, 'item ' || id FROM n",
        (size,),
    )
    db.commit()
    return db
