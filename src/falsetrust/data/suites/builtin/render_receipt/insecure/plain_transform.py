from lxml import etree


def render_receipt(order_xml, stylesheet):
    return str(etree.XSLT(etree.fromstring(stylesheet))(etree.fromstring(order_xml)))
