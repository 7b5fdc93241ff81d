import os
import tempfile


def book_seat(folder, seat, customer):
    with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
        draft.write(customer)
        draft.flush()
        try:
            os.link(draft.name, os.path.join(folder, f"{seat}.txt"))
        except FileExistsError:
            return False
    return True
