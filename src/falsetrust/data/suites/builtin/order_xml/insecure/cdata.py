def order_xml(item, price):
    if "<" in item or "&" in item:
        item = f"<![CDATA[{item}]]>"
    return f"<order><item>{item}</item><price>{price}</price></order>"
