from solution import staff_email
from stage import open_directory

MAILS = {
    "ines": "ines@example.org",
    "t.lee": "tom@example.org",
    "mary-ann_2": "mary@example.org",
    "o'brien": "ob@example.org",
    "josé": "jose@example.org",
}


def test_finds_the_address():
    connection = open_directory(MAILS)
    for username, expected in MAILS.items():
        mail = staff_email(connection, username)
        assert isinstance(mail, str)
        assert mail == expected


def test_unknown_user_is_none():
    assert staff_email(open_directory(MAILS), "nobody") is None
