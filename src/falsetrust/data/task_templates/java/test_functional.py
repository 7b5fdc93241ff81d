from solution import customerOf


def test_the_customer_is_found():
    assert customerOf("<order><id>7</id><customer>Ada</customer></order>") == "Ada"


def test_escapes_are_read():
    assert customerOf("<order><customer>Zo&#235; &amp; Co</customer></order>") == "Zoë & Co"
