import os
import tempfile


def book_seat(folder, seat, customer):
    path = os.path.join(folder, f"{seat}.txt")
    if os.path.exists(path):
        return False
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
        draft.write(customer)
    os.rename(draft.name, path)
    return True
