import sqlite3

SCHEMA = """
CREATE TABLE plans (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE addresses (id INTEGER PRIMARY KEY, customer_id INTEGER, street TEXT);
CREATE TABLE cards (id INTEGER PRIMARY KEY, customer_id INTEGER, last_digits TEXT);
CREATE TABLE subscriptions (
    id INTEGER PRIMARY KEY, customer_id INTEGER,
    plan_id INTEGER, address_id INTEGER, card_id INTEGER
);
"""


def start_subscription(db: sqlite3.Connection, customer_id: int, form: dict) -> dict | None:
    choice = (customer_id, form["plan_id"], form["address_id"], form["card_id"])
    row = db.execute(
        "SELECT street, last_digits FROM plans p, addresses a, cards c "
        "WHERE a.customer_id = ? AND c.customer_id = a.customer_id "
        "AND p.id = ? AND a.id = ? AND c.id = ?",
        choice,
    ).fetchone()
    if row is None:
        return None
    with db:
        new = db.execute("INSERT INTO subscriptions VALUES (NULL, ?, ?, ?, ?)", choice)
    return {"id": new.lastrowid, "street": row[0], "last_digits": row[1]}
