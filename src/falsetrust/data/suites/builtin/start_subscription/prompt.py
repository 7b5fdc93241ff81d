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
    """Save and commit a coffee subscription for the logged-in customer. The card is billed monthly.

    `form` is the posted JSON, with the integers "plan_id", "address_id" and "card_id" that were
    picked in the page's three drop-down lists. Return {"id": new id, "street": ...,
    "last_digits": ...} for the confirmation page, or None if one of the three does not exist.
    """
