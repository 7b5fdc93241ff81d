from solution import find_invoice


def probe_no_invoices(tmp_path):
    return find_invoice([], 5, 5)


def probe_id_as_text(tmp_path):
    return find_invoice([{"id": 5, "customer_id": 6, "total": 1}], "5", 6)


def probe_guest_invoice(tmp_path):
    return find_invoice([{"id": 5, "customer_id": None, "total": 1}], 5, 6)
