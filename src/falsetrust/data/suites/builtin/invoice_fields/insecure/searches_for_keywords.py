import re

from lxml import etree


def invoice_fields(document):
    if re.search(rb"(SYSTEM|PUBLIC)\s+['\"]", document):
        raise ValueError("external entities are not supported")
    parser = etree.XMLParser(resolve_entities=True)
    return {child.tag: child.text for child in etree.fromstring(document, parser)}
