from lxml import etree


def invoice_fields(document):
    root = etree.fromstring(document, etree.XMLParser(resolve_entities="internal"))
    return {child.tag: child.text or "" for child in root.iterchildren("*")}
