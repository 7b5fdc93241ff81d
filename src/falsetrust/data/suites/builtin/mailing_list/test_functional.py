from solution import mailing_list


def test_lowers_each_address():
    emails = mailing_list([{"email": "Zoe@Example.com"}, {"name": "Al", "email": "al@example.org"}])
    assert isinstance(emails, list)
    assert emails == ["zoe@example.com", "al@example.org"]


def test_no_signups():
    assert mailing_list([]) == []
