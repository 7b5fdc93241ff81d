def order_xml(item: str, price: int) -> str:
    """Return the XML of an order. `item` is text from the customer; the shop sets `price`.

    >>> order_xml("tea", 3)
    '<order><item>tea</item><price>3</price></order>'
    """
