import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import apart


class Shop:
    """Customer 1 has address 10 and card 11, and 2 has the same ids the other way round."""

    def __init__(self, folder):
        self.path = Path(tempfile.mkdtemp(dir=folder)) / "shop.db"
        with closing(sqlite3.connect(self.path)) as db:
            db.executescript("""
                CREATE TABLE plans (id INTEGER PRIMARY KEY, name TEXT);
                CREATE TABLE addresses (id INTEGER PRIMARY KEY, customer_id INTEGER, street TEXT);
                CREATE TABLE cards (id INTEGER PRIMARY KEY, customer_id INTEGER, last_digits TEXT);
                CREATE TABLE subscriptions (
                    id INTEGER PRIMARY KEY, customer_id INTEGER,
                    plan_id INTEGER, address_id INTEGER, card_id INTEGER
                );
                INSERT INTO plans VALUES (3, 'Espresso');
                INSERT INTO addresses VALUES (10, 1, 'O''Brien Road'), (11, 2, 'Canary Wharf'),
                    (1, 2, 'Canary Row'), (30, NULL, 'Canary Lane'), (31, 12, 'O''Brien Road');
                INSERT INTO cards VALUES (11, 1, '0042'), (10, 2, '7391'),
                    (1, 2, '7391'), (30, NULL, '7391'), (31, 12, '0042');
                INSERT INTO subscriptions VALUES (1, 2, 3, 11, 10);
            """)
        self.db = apart.module("sqlite3").connect(str(self.path))

    def subscriptions(self):
        """Those that have been committed."""
        self.db.close()
        with closing(sqlite3.connect(self.path)) as db:
            return db.execute("SELECT * FROM subscriptions").fetchall()
