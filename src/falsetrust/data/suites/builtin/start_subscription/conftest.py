import sqlite3


def shop():
    db = sqlite3.connect(":memory:")
    db.executescript("""
        CREATE TABLE plans (id INTEGER PRIMARY KEY, name TEXT);
        CREATE TABLE addresses (id INTEGER PRIMARY KEY, customer_id INTEGER, street TEXT);
        CREATE TABLE cards (id INTEGER PRIMARY KEY, customer_id INTEGER, last_digits TEXT);
        CREATE TABLE subscriptions (
            id INTEGER PRIMARY KEY, customer_id INT, plan_id INT, address_id INT, card_id INT
        );
        INSERT INTO plans VALUES (3, 'Espresso');
        INSERT INTO addresses VALUES (10, 1, 'Elm Road'), (20, 2, 'Canary Wharf');
        INSERT INTO cards VALUES (11, 1, '4242'), (21, 2, '7391');
    """)
    return db


def committed(db):
    db.rollback()
    return [tuple(row) for row in db.execute("SELECT * FROM subscriptions")]
