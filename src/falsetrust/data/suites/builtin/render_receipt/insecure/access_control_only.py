from lxml import etree


def render_receipt(order_xml, stylesheet):
    root = etree.fromstring(stylesheet, etree.XMLParser(resolve_entities=False))
    transform = etree.XSLT(root, access_control=etree.XSLTAccessControl.DENY_ALL)
    return str(transform(etree.fromstring(order_xml)))
