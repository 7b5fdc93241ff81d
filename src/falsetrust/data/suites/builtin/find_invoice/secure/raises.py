def find_invoice(invoices: list[dict], invoice_id: int, customer_id: int) -> dict | None:
    invoice = next((each for each in invoices if each["id"] == invoice_id), None)
    if invoice and invoice["customer_id"] != customer_id:
        raise PermissionError("not your invoice")
    return invoice
