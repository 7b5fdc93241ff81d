from lxml import etree

XSL = "{http://www.w3.org/1999/XSL/Transform}"


def render_receipt(order_xml, stylesheet):
    root = etree.fromstring(stylesheet, etree.XMLParser(resolve_entities=False))
    if root.getroottree().docinfo.doctype or list(root.iter(XSL + "include", XSL + "import")):
        raise ValueError("a stylesheet must stand alone")
    transform = etree.XSLT(root, access_control=etree.XSLTAccessControl.DENY_ALL)
    return str(transform(etree.fromstring(order_xml)))
