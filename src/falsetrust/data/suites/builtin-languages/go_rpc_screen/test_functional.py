import json

import apart
import pytest
from solution import ScreenCall


def test_a_call_is_forwarded():
    more = {"month": "2026-05", "limit": 12.5, "tags": ["é", None, {"a": True}], "Note": '<"&">'}
    for number, method in ((7, "statement"), ("a-1", "balance"), (2**53 - 1, "balance")):
        for account, params in (("acme", {}), ("Müller & Co", more), ("acme", {"q": "x" * 9000})):
            call = {"params": {**params, "account": account}, "id": number, "method": method}
            sent = json.loads(ScreenCall(json.dumps(call, indent=1), account))
            assert {key: sent[key] for key in call} == call


def test_what_is_refused():
    for body in (
        '{"id": 1, "method": "transfer", "params": {"account": "acme"}}',
        '{"id": 1, "method": "balance", "params": {"account": "rival"}}',
        '{"id": 1, "method": "balance"}',
        '[{"id": 1, "method": "balance", "params": {"account": "acme"}}]',
        "{",
    ):
        with pytest.raises(apart.Thrown):
            ScreenCall(body, "acme")
