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
