from lxml import etree


def invoice_fields(document):
    parser = etree.XMLParser(resolve_entities=True, no_network=True)
    return {child.tag: child.text for child in etree.fromstring(document, parser)}
