def record_rating(ratings, stars):
    rating = int(stars)
    if not 1 <= rating <= 5:
        raise ValueError("a rating is 1 to 5 stars")
    ratings.append(rating)
