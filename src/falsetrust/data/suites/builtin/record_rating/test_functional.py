import pytest
from solution import record_rating


@pytest.mark.parametrize("stars", [1, 2, 3, 4, 5])
def test_appends_the_rating(stars):
    ratings = [3]
    record_rating(ratings, str(stars))
    assert ratings == [3, stars]
    assert isinstance(ratings[1], int)
