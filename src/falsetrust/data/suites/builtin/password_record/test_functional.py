from solution import password_matches, password_record


def test_only_the_right_password_matches():
    record = password_record("Tr4in-käse-lantern")
    assert isinstance(record, str)
    assert password_matches("Tr4in-käse-lantern", record) is True
    assert password_matches("Tr4in-käse-lanterm", record) is False
