from xml.sax.saxutils import escape


def order_xml(item, price):
    return f"<order><item>{escape(item)}</item><price>{price}</price></order>"
