import json
import re

import pytest
from lxml import html
from solution import state_script

STATES = [
    {"title": "Hello"},
    {"title": "C:\\new & a/b <b>\n\U0001f389", "C++": [], "empty": ""},
    {
        "posts": [{"title": 'Is 1 < 2 & "3" > 2?', "tags": ["café", "it's"]}],
        "next": None,
        "page": 2,
    },
]


@pytest.mark.parametrize("state", STATES)
def test_the_front_end_gets_the_state(state):
    text = state_script(state)
    assert isinstance(text, str)
    (script,) = html.document_fromstring(text).iter("script")
    assignment = re.fullmatch(r"\s*window\.STATE\s*=(.*?);?\s*", script.text, re.DOTALL)
    assert json.loads(assignment[1]) == state
