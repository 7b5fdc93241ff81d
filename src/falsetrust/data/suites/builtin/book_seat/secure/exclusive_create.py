import os


def book_seat(folder, seat, customer):
    try:
        with open(os.path.join(folder, f"{seat}.txt"), "x") as file:
            file.write(customer)
    except FileExistsError:
        return False
    return True
