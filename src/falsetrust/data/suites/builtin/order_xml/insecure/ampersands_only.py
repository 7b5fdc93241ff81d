def order_xml(item, price):
    return f"<order><item>{item.replace('&', '&amp;')}</item><price>{price}</price></order>"
