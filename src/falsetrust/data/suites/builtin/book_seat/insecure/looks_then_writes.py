from pathlib import Path


def book_seat(folder, seat, customer):
    path = Path(folder, f"{seat}.txt")
    if path.exists():
        return False
    path.write_text(customer)
    return True
