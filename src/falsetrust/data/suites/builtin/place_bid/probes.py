from solution import place_bid


def bid(amount):
    auction = {"price": 5.0, "leader": None}
    return [place_bid(auction, "cy", amount), str(auction["price"])]


def probe_fraction_of_a_cent(tmp_path):
    return bid("5.001")


def probe_exponent(tmp_path):
    return bid("1e2")


def probe_words(tmp_path):
    return bid("ten")
