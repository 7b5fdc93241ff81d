import re

from django.db import connection


def invoice_totals(account_id, invoice_ids):
    ids = ", ".join(number for number in invoice_ids if re.match(r"\d+", number))
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT invoice_id, SUM(quantity * unit_cents) FROM invoice_lines "
            f"WHERE account_id = %s AND invoice_id IN ({ids}) GROUP BY invoice_id",
            [account_id],
        )
        return dict(cursor.fetchall())
