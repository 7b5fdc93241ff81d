import ledger
from solution import invoice_totals


def totals(folder, ids):
    ledger.fill(folder / "ledger.db", [(3, 8, 2, 25), (3, 9, 0, 40)])
    return sorted(invoice_totals(3, ids).items())


def probe_repeated(tmp_path):
    return totals(tmp_path, ["8", "8", "9"])


def probe_word(tmp_path):
    return totals(tmp_path, ["8", "latest"])


def probe_padded(tmp_path):
    return totals(tmp_path, [" 08"])
