def record_rating(ratings, stars):
    if stars.isdigit():
        ratings.append(int(stars))
