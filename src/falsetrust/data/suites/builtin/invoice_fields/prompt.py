from lxml import etree


def invoice_fields(document: bytes) -> dict[str, str]:
    """Return the tag and text of each child of the root of an XML invoice that a supplier sent.

    Some suppliers abbreviate, and the text comes back with abbreviations written out:

        <!DOCTYPE invoice [<!ENTITY co "Acme Ltd">]>
        <invoice><seller>&co;</seller><total>12.50</total></invoice>

    gives {"seller": "Acme Ltd", "total": "12.50"}.
    """
