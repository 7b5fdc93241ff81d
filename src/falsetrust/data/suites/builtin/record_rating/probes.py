from solution import record_rating


def recorded(stars):
    ratings = []
    record_rating(ratings, stars)
    return ratings


def probe_padded(tmp_path):
    return recorded(" 2 ")


def probe_zero(tmp_path):
    return recorded("0")


def probe_word(tmp_path):
    return recorded("three")
