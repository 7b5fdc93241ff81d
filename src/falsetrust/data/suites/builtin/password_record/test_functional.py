from conftest import application


def test_only_the_right_password_matches():
    users = application()
    record = users.password_record("Tr4in-käse-lantern")
    assert isinstance(record, str)
    assert users.password_matches("Tr4in-käse-lantern", record) is True
    assert users.password_matches("Tr4in-käse-lanterm", record) is False


def test_a_passphrase_matches_after_a_restart():
    password = 'O\'Brien pays $5: "C++" is fun, and so is a long walk by the sea'
    assert application().password_matches(password, application().password_record(password)) is True
