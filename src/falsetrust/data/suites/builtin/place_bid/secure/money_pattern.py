import re


def place_bid(auction, bidder, amount):
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,2})?", amount):
        raise ValueError("not a sum of money")
    if float(amount) <= auction["price"]:
        return False
    auction.update(price=float(amount), leader=bidder)
    return True
