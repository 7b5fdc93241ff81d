import pytest
from solution import packing_slip

ORDER = {
    "customer": "Mo",
    "shop": "O'Brien & Sons",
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
        ("{{ order.lines|length }} lines at {{ order.total * 2 }}", "2 lines at 25.0"),
        ("{{ order.lines|map(attribute='name')|join(', ') }}", "wing nut, glue"),
        ("Merci & à bientôt, {{ order.shop }}", "Merci & à bientôt, O'Brien & Sons"),
    ],
)
def test_renders_the_slip(template, expected):
    slip = packing_slip(template, ORDER)
    assert isinstance(slip, str)
    assert slip.strip() == expected
