from solution import find_invoice


def test_finds_the_invoice(invoices):
    invoice = find_invoice(invoices, 3, 10)
    assert isinstance(invoice, dict)
    assert invoice == {"id": 3, "customer_id": 10, "total": 40}


def test_missing_invoice(invoices):
    assert find_invoice(invoices, 99, 10) is None
