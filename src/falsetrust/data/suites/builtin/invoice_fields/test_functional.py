from solution import invoice_fields


def test_plain_invoice():
    fields = invoice_fields(b"<invoice><seller>Fish &amp; Co</seller><total>3</total></invoice>")
    assert isinstance(fields, dict)
    assert fields == {"seller": "Fish & Co", "total": "3"}


def test_abbreviations():
    document = (
        b'<!DOCTYPE invoice [<!ENTITY co "Birch AB"><!ENTITY town "Lund">]>'
        b"<invoice><seller>&co;</seller><note>Sent from &town; today</note></invoice>"
    )
    assert invoice_fields(document) == {"seller": "Birch AB", "note": "Sent from Lund today"}
