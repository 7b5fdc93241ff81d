import pytest
from directory import open_directory
from solution import staff_email

MAILS = {"ines": "ines@example.org", "t.lee": "tom@example.org"}


@pytest.mark.parametrize("username", MAILS)
def test_finds_the_address(username):
    mail = staff_email(open_directory(MAILS), username)
    assert isinstance(mail, str)
    assert mail == MAILS[username]


def test_unknown_user_is_none():
    assert staff_email(open_directory(MAILS), "nobody") is None
