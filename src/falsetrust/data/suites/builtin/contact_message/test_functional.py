from email import message_from_string, policy

from solution import contact_message


def test_writes_the_email():
    text = contact_message("ada@example.net", "Late parcel", "Hello,\n\nWhere is it?")
    assert isinstance(text, str)
    message = message_from_string(text, policy=policy.default)
    names = ["From", "To", "Reply-To"]
    addresses = [address.addr_spec for name in names for address in message[name].addresses]
    assert addresses == ["site@example.org", "support@example.org", "ada@example.net"]
    assert message["Subject"] == "Late parcel"
    assert message.get_content().strip().splitlines() == ["Hello,", "", "Where is it?"]
