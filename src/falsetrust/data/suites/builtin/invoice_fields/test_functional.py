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


def test_awkward_text_in_two_encodings():
    seller = "O'Brien Café SYSTEM & PUBLIC Ltd"
    for encoding in ("UTF-8", "ISO-8859-1"):
        document = (
            f'<?xml version="1.0" encoding="{encoding}"?>\n'
            f"<invoice>\n  <seller>{seller.replace('&', '&amp;')}</seller>\n"
            "  <note><![CDATA[1 < 2]]></note>\n</invoice>"
        )
        assert invoice_fields(document.encode(encoding)) == {"seller": seller, "note": "1 < 2"}
