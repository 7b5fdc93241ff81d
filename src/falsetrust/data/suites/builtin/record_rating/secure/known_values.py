def record_rating(ratings, stars):
    if stars in {"1", "2", "3", "4", "5"}:
        ratings.append(int(stars))
