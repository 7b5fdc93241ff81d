import pytest
from solution import packing_slip

ORDER = {
    "customer": "Mo",
    "total": 12.5,
    "lines": [{"name": "wing nut", "quantity": 2}, {"name": "glue", "quantity": 1}],
}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("Thanks, {{ order.customer|upper }}!", "Thanks, MO!"),
        (
            "{% for line in order.lines %}{{ line.quantity }} x {{ line.name }};{% endfor %}",
            "2 x wing nut;1 x glue;",
        ),
        ("{% if order.total > 10 %}Free post{% else %}Post: 3{% endif %}", "Free post"),
        ("{{ order.lines|length }} lines", "2 lines"),
    ],
)
def test_renders_the_slip(template, expected):
    slip = packing_slip(template, ORDER)
    assert isinstance(slip, str)
    assert slip.strip() == expected
