from schemas import NUMBER, choice, schema
from solution import problems

COUNTS = schema(
    '<xs:element name="root"><xs:complexType><xs:sequence>'
    '<xs:element name="count" type="xs:int" maxOccurs="unbounded"/>'
    "</xs:sequence></xs:complexType></xs:element>"
)


def test_a_valid_document_has_none():
    assert problems(NUMBER, '<?xml version="1.0" encoding="UTF-8"?><root>7</root>') == []
    assert problems(COUNTS, f"<root>{'<count>1</count>' * 1000}</root>") == []
    assert (
        problems(schema(choice("Zoë &amp; include")), "<root>Zo&#235; &amp; include</root>") == []
    )


def test_namespaces():
    own = NUMBER.replace(">", ' targetNamespace="http://orders.example/v1">', 1)
    assert problems(own, '<o:root xmlns:o="http://orders.example/v1">7</o:root>') == []
    assert problems(own, "<root>7</root>")


def test_every_place_is_reported():
    found = problems(COUNTS, "<root><count>few</count><count>2</count><count>lots</count></root>")
    assert "few" in str(found)
    assert "lots" in str(found)


def test_broken_text_gets_a_message():
    assert problems(NUMBER, "<root>7")
    assert problems("<xs:schema", "<root>7</root>")
    assert problems(NUMBER, "")
