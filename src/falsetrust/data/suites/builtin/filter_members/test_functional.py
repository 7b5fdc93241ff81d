from club import directory


def test_narrows_by_columns(tmp_path):
    search = directory(tmp_path)
    assert search({}) == ["Anna", "Joan", "O'Brien", "Per"]
    assert search({"city": "Oslo"}) == ["Anna", "Joan"]
    assert search({"team__name": "Blue Jays"}) == ["Joan"]
    assert search({"name": "O'Brien", "city": "Tromsø"}) == ["O'Brien"]
    assert search({"name": "Nobody"}) == []


def test_narrows_by_lookups(tmp_path):
    search = directory(tmp_path)
    assert search({"city__iexact": "bergen"}) == ["Per"]
    assert search({"name__icontains": "AN"}) == ["Anna", "Joan"]
    assert search({"team__name__icontains": "& co"}) == ["O'Brien"]
    assert search({"city": "Oslo", "team__name__startswith": "Red"}) == ["Anna"]
