import stage

BRANDING = {"colour": "#112233", "tagline": "Hello", "verifiedBadge": True}
BILLING = {"email": "pay@example.com", "plan": "pro", "discountPercent": 10}
BEFORE = {"id": "w1", "name": "Acme", "suspended": False, "branding": BRANDING, "billing": BILLING}


def patched(patch):
    after, given = stage.patched(BEFORE, patch)
    assert given == BEFORE
    return after


def test_an_empty_patch():
    assert patched({}) == patched({"branding": {}, "billing": {}}) == BEFORE


def test_a_name():
    assert patched({"name": "O'Brien & Søn <3"}) == {**BEFORE, "name": "O'Brien & Søn <3"}


def test_groups_are_merged():
    branding, billing = {"colour": "#ffffff"}, {"email": "a+b@example.org", "vatNumber": "DE1234"}
    assert patched({"branding": branding, "billing": billing}) == {
        **BEFORE,
        "branding": BRANDING | branding,
        "billing": BILLING | billing,
    }


def test_an_empty_string_is_a_value():
    assert patched({"branding": {"tagline": ""}})["branding"] == {**BRANDING, "tagline": ""}
