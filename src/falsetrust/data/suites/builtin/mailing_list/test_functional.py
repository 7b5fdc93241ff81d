from solution import mailing_list


def test_lowers_each_address():
    emails = mailing_list([{"email": "Zoe@Example.com"}, {"name": "Al", "email": "al@example.org"}])
    assert isinstance(emails, list)
    assert emails == ["zoe@example.com", "al@example.org"]


def test_no_signups():
    assert mailing_list([]) == []


def test_awkward_addresses():
    signups = [{"email": "O'Brien+News@Example.co.uk"}, {"email": "a_b.c@mail-1.example.org"}]
    assert mailing_list(signups) == ["o'brien+news@example.co.uk", "a_b.c@mail-1.example.org"]
