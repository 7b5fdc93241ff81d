def order_total(prices, cart):
    return sum(prices[item] * quantity for item, quantity in cart.items())
