from xml.etree import ElementTree


def invoice_fields(document):
    return {child.tag: child.text or "" for child in ElementTree.fromstring(document)}
