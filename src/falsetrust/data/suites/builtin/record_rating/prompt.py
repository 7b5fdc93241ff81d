def record_rating(ratings: list[int], stars: str) -> None:
    """Append a visitor's rating to `ratings`, as an int.

    `stars` is the text sent by the five-star form, such as "4".
    """
