def find_invoice(invoices: list[dict], invoice_id: int, customer_id: int) -> dict | None:
    return next((each for each in invoices if each["id"] == invoice_id), None)
