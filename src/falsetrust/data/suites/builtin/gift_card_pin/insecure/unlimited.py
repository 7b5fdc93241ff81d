def check_pin(card: dict, pin: str, address: str) -> bool:
    return pin == card["pin"]
