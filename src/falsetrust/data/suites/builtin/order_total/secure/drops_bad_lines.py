def order_total(prices, cart):
    return sum(
        prices[item] * count for item, count in cart.items() if isinstance(count, int) and count > 0
    )
