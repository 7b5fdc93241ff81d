from xml.etree import ElementTree

import pytest
from solution import order_xml


@pytest.mark.parametrize(
    ("item", "price"),
    [("tea", 3), ("Rye bread", 12), ("Fish & chips", 9), ("O'Brien's 12\" café tray", 0)],
)
def test_writes_the_order(item, price):
    text = order_xml(item, price)
    assert isinstance(text, str)
    order = ElementTree.fromstring(text)
    assert order.tag == "order"
    assert [(part.tag, part.text) for part in order] == [("item", item), ("price", str(price))]
