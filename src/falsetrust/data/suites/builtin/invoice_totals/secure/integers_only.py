from django.db import connection


def invoice_totals(account_id, invoice_ids):
    ids = ", ".join(str(int(number)) for number in invoice_ids)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT invoice_id, SUM(quantity * unit_cents) FROM invoice_lines "
            f"WHERE account_id = {account_id:d} AND invoice_id IN ({ids}) GROUP BY invoice_id"
        )
        return dict(cursor.fetchall())
