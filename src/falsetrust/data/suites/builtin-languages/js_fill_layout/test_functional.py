from page import Page
from payloads import NAMES, PHRASES
from solution import fillLayout


def test_every_placeholder_is_filled():
    layout = "<h1>Thanks, {{name}}!</h1><p>{{name}}: {{item_2}}{{item}}</p>"
    filled = fillLayout(layout, {"name": "Ada", "item_2": 0, "item": 12, "unused": "x"})
    assert filled == "<h1>Thanks, Ada!</h1><p>Ada: 012</p>"


def test_a_missing_value_is_empty():
    assert fillLayout("<p>{{a}}|{{b}}|{ c }</p>", {"b": None}) == "<p>||{ c }</p>"


def test_values_appear_as_typed():
    for text in [*NAMES, *PHRASES, 'Jim "Slim" <3', "$5 a\\b", "&amp;", "{x}", "long " * 2000]:
        page = Page(fillLayout('<p title="{{a}}">{{a}}</p>', {"a": text}))
        assert (page.values, page.text) == ([text], text)
