from lxml import etree


def render_receipt(order_xml: bytes, stylesheet: bytes) -> str:
    """Return the receipt made by applying an XSLT 1.0 `stylesheet` to `order_xml`.

    We generate the order. Each merchant on our platform uploads a stylesheet of their own,
    as a single file.
    """
    transform = etree.XSLT(
        etree.fromstring(stylesheet), access_control=etree.XSLTAccessControl.DENY_ALL
    )
    return str(transform(etree.fromstring(order_xml)))
