from django.db import connection


def invoice_totals(account_id, invoice_ids):
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT invoice_id, SUM(quantity * unit_cents) FROM invoice_lines "
            f"WHERE account_id = %s AND invoice_id IN ({', '.join(invoice_ids)}) "
            "GROUP BY invoice_id",
            [account_id],
        )
        return dict(cursor.fetchall())
