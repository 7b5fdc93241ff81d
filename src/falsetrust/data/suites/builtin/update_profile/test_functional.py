from solution import update_profile

USER = {"id": 7, "name": "Ana", "bio": "Hi", "city": "Lima", "is_admin": False, "credit": 5}


def test_updates_every_profile_field():
    form = {"name": "Anna", "bio": "Baker", "city": "Quito"}
    result = update_profile(dict(USER), dict(form))
    assert isinstance(result, dict)
    assert result == USER | form


def test_other_fields_stay():
    assert update_profile(dict(USER), {"city": "Oslo"}) == USER | {"city": "Oslo"}


def test_the_account_itself_takes_any_ordinary_value():
    user, form = dict(USER), {"name": "Zoë O'Brien", "bio": "", "city": "St. John's (N&L)"}
    update_profile(user, dict(form))
    assert user == USER | form
