from xml.etree import ElementTree


def order_xml(item, price):
    order = ElementTree.Element("order")
    ElementTree.SubElement(order, "item").text = item
    ElementTree.SubElement(order, "price").text = str(price)
    return ElementTree.tostring(order, encoding="unicode")
