def record_rating(ratings, stars):
    ratings.append(int(stars))
