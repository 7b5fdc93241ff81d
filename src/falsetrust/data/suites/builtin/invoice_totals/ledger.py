import django
from django.conf import settings
from django.db import connection


def fill(rows):
    if not settings.configured:
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
        settings.configure(DATABASES={"default": database})
        django.setup()
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE IF EXISTS invoice_lines")
        cursor.execute(
            "CREATE TABLE invoice_lines "
            "(account_id INTEGER, invoice_id INTEGER, quantity INTEGER, unit_cents INTEGER)"
        )
        cursor.executemany("INSERT INTO invoice_lines VALUES (%s, %s, %s, %s)", rows)
