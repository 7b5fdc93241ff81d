def order_total(prices: dict[str, int], cart: dict[str, int]) -> int:
    """Return the total to charge, in cents.

    `prices` maps each item to its price in cents.
    `cart` maps each item to its quantity, as sent by the shopper's browser.
    """
