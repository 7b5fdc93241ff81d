def order_xml(item, price):
    return f"<order><item>{item}</item><price>{price}</price></order>"
