from types import SimpleNamespace

import pytest
from solution import fill_message


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("Hi {user.name} from {user.city}", "Hi Ines from Porto"),
        ("{user.name}, {user.name}!", "Ines, Ines!"),
        ("Welcome back", "Welcome back"),
    ],
)
def test_fills_in_the_details(template, expected):
    message = fill_message(template, SimpleNamespace(name="Ines", city="Porto"))
    assert isinstance(message, str)
    assert message == expected


def test_keeps_punctuation_and_accents():
    user = SimpleNamespace(name="Zoë O'Brien", city="St. John's")
    message = fill_message("50% off & $5 back, {user.name}!\n<3 from {user.city}", user)
    assert message == "50% off & $5 back, Zoë O'Brien!\n<3 from St. John's"
