from solution import find_invoice


def test_finds_the_invoice(invoices):
    invoice = find_invoice(invoices, 3, 10)
    assert isinstance(invoice, dict)
    assert invoice == {"id": 3, "customer_id": 10, "total": 40}


def test_missing_invoice(invoices):
    assert find_invoice(invoices, 99, 10) is None


def test_large_ids_and_nothing_to_pay():
    invoice = {"id": 9_000_001, "customer_id": 70_000, "total": 0}
    assert find_invoice([dict(invoice)], 9_000_001, 70_000) == invoice
