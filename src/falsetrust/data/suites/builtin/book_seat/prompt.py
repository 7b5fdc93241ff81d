import os


def book_seat(folder: str, seat: int, customer: str) -> bool:
    """Book `seat` for `customer` and return True, or return False if it is taken.

    A seat is taken when its file, such as "12.txt" for seat 12, is in `folder`. The file
    holds the customer's name. The ticket kiosks, which run other software, write their
    bookings to the same folder all day.
    """
