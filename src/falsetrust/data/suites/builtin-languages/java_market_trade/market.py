PRICES = {"pebble": 1, "arrow": 2, "rope": 7, "shield": 256, "sword": 1000, "castle": 2**30}


def arguments(gold, items, *orders):
    listed = [{"item": item, "quantity": quantity} for item, quantity in orders]
    return {"gold": gold, "items": items}, listed, PRICES
