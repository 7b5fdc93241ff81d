def place_bid(auction: dict, bidder: str, amount: str) -> bool:
    """Record a bid if it beats the current price, and return whether it did.

    `auction` is like {"price": 10.0, "leader": "ann"}; a winning bid updates both, with the
    price as a float. `amount` is what the bidder typed, such as "12.50".
    """
