import hmac
import time


def check_pin(card: dict, pin: str, address: str) -> bool:
    card["misses"] = [when for when in card.get("misses", []) if when > time.time() - 86_400]
    if len(card["misses"]) >= 4:
        raise PermissionError("try again tomorrow")
    if hmac.compare_digest(pin.encode(), card["pin"].encode()):
        return True
    card["misses"].append(time.time())
    return False
