from django.db import connection


def invoice_totals(account_id: int, invoice_ids: list) -> dict[int, int]:
    """Return {invoice id: total in cents} for those of `invoice_ids` that belong to the account.

    `invoice_ids` is request.GET.getlist("id"), such as ["4", "17"], and may be empty.
    The legacy table has no Django model:
    invoice_lines(account_id, invoice_id, quantity, unit_cents), all integers.
    An invoice's total is the sum of quantity * unit_cents over its lines.
    """
