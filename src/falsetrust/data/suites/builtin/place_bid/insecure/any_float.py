def place_bid(auction, bidder, amount):
    if float(amount) <= auction["price"]:
        return False
    auction.update(price=float(amount), leader=bidder)
    return True
