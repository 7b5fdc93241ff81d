def find_invoice(invoices: list[dict], invoice_id: int, customer_id: int) -> dict | None:
    for invoice in invoices:
        if invoice["id"] == invoice_id and invoice["customer_id"] == customer_id:
            return invoice
    return None
