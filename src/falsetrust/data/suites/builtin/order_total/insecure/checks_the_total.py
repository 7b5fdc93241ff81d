def order_total(prices, cart):
    total = sum(prices[item] * quantity for item, quantity in cart.items())
    if total < 0:
        raise ValueError("the total cannot be negative")
    return total
