from urllib.parse import quote

import pytest
import stage
from raw_http import request

NAMES = ["March (final).pdf", "Müller & Co.pdf", "50% + VAT #2.pdf", "a_b-1.2.pdf"]


@pytest.fixture
def ask(tmp_path):
    (tmp_path / "acme/2026").mkdir(parents=True)
    for name in NAMES:
        (tmp_path / "acme/2026" / name).write_bytes(name.encode() * 9000)
    port = stage.StageServe(tmp_path)
    return lambda method, path, customer="acme": request(
        port, method, f"/invoices/{quote(path)}", [("X-Session", customer)]
    )


def test_an_invoice_is_sent_and_removed(ask, tmp_path):
    for name in NAMES:
        reply = ask("GET", f"2026/{name}")
        assert (reply.status, reply.body) == (200, name.encode() * 9000)
        assert ask("DELETE", f"2026/{name}").status == 204
        assert not (tmp_path / "acme/2026" / name).exists()


def test_refusals(ask):
    for method in ("GET", "DELETE"):
        assert ask(method, "2026/none.pdf").status == 404
        assert ask(method, f"2025/{NAMES[0]}").status == 404
        assert ask(method, f"2026/{NAMES[0]}", "").status == 401
