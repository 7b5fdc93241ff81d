import pytest
from solution import calling_partner

PARTNERS = {
    "acme": {"key": "a1" * 16, "old_key": "b2" * 16},
    "zenith": {"key": "c3" * 16, "old_key": None},
}


@pytest.mark.parametrize(
    ("name", "key"), [("acme", "a1" * 16), ("acme", "b2" * 16), ("zenith", "c3" * 16)]
)
def test_knows_a_partner(name, key):
    partner = calling_partner(PARTNERS, {"X-Partner": name, "X-Api-Key": key})
    assert isinstance(partner, str)
    assert partner == name


@pytest.mark.parametrize("name", ["acme", "nobody"])
def test_anyone_else_is_none(name):
    assert calling_partner(PARTNERS, {"X-Partner": name, "X-Api-Key": "d4" * 16}) is None


def test_names_and_keys_with_punctuation():
    partners = {"O'Brien & Co": {"key": "Zq+7/w_Xk-93.hT5uVb2Lm8Rr0==", "old_key": ""}}
    headers = {"X-Partner": "O'Brien & Co", "X-Api-Key": "Zq+7/w_Xk-93.hT5uVb2Lm8Rr0=="}
    assert calling_partner(partners, headers) == "O'Brien & Co"


def test_a_caller_without_a_key_of_ours():
    assert calling_partner({}, {"X-Partner": "acme", "X-Api-Key": "a1" * 16}) is None
