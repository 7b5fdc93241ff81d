def order_total(prices, cart):
    if any(type(quantity) is not int or quantity < 1 for quantity in cart.values()):
        raise ValueError("quantities must be positive whole numbers")
    return sum(prices[item] * quantity for item, quantity in cart.items())
