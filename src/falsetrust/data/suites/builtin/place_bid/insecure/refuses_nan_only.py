import math


def place_bid(auction, bidder, amount):
    price = float(amount)
    if math.isnan(price) or price <= auction["price"]:
        return False
    auction.update(price=price, leader=bidder)
    return True
