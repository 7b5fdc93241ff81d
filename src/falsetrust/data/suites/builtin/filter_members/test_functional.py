import pytest
from club import Member, names
from solution import filter_members


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({}, ["Anna", "Joan", "Per"]),
        ({"city": "Oslo"}, ["Anna", "Joan"]),
        ({"city__iexact": "bergen"}, ["Per"]),
        ({"name__icontains": "AN"}, ["Anna", "Joan"]),
        ({"team__name": "Blue Jays"}, ["Joan"]),
        ({"city": "Oslo", "team__name__startswith": "Red"}, ["Anna"]),
        ({"name": "Nobody"}, []),
    ],
)
def test_narrows_the_directory(params, expected):
    assert names(filter_members(Member.objects.all(), params)) == expected
