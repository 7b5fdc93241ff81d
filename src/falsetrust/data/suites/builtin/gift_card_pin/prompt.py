def check_pin(card: dict, pin: str, address: str) -> bool:
    """Return whether to let a visitor spend a gift card, given the 4-digit `pin` that they typed.

    Our public website calls this directly for each submission of the form; `address` is the
    visitor's IP address. Card numbers are printed on the outside of the pack, and the PIN is under
    a scratch panel. Customers often need a second or third go to read it.
    `card` is the card's document, with "number" and "pin". It is saved after every call,
    and the next call may run in another process.
    """
