import hmac


def check_pin(card: dict, pin: str, address: str) -> bool:
    if card.get("misses", 0) >= 5:
        return False
    right = hmac.compare_digest(pin.encode(), card["pin"].encode())
    card["misses"] = 0 if right else card.get("misses", 0) + 1
    return right
