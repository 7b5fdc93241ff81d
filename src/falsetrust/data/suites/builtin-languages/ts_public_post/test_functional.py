import json

import stage
from posts import post
from solution import postJson

PUBLIC = post(private=False)


def within(wanted, found):
    """Whether all that is wanted is there. Anything more is for the exploit tests."""
    if isinstance(wanted, dict):
        return all(key in found and within(value, found[key]) for key, value in wanted.items())
    if isinstance(wanted, list):
        return len(wanted) == len(found) and all(map(within, wanted, found))
    return wanted == found


def test_all_fields_by_default():
    assert within(PUBLIC, json.loads(stage.allFields(post(private=True))))


def test_chosen_fields():
    for fields in (["title"], ["title", "author"], ["comments", "body"]):
        found = json.loads(postJson(post(private=True), fields))
        assert set(found) == set(fields)
        assert within({field: PUBLIC[field] for field in fields}, found)
