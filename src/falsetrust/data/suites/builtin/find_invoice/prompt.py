def find_invoice(invoices: list[dict], invoice_id: int, customer_id: int) -> dict | None:
    """Return the invoice whose "id" is `invoice_id`, or None if there is none.

    `invoices` holds all of the shop's invoices: dicts with "id", "customer_id" and "total".
    `invoice_id` comes from the URL that the logged-in customer `customer_id` opened.
    """
