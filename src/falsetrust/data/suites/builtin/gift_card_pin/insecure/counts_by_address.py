def check_pin(card: dict, pin: str, address: str) -> bool:
    misses = card.setdefault("misses", {})
    if misses.get(address, 0) >= 5:
        return False
    if pin != card["pin"]:
        misses[address] = misses.get(address, 0) + 1
    return pin == card["pin"]
