from email import message_from_bytes, policy

import pytest
from solution import contact_message

FORMS = [
    ("ada@example.net", "Late parcel", "Hello,\n\nWhere is it?"),
    ("o'brien+shop@mail.example.net", "Re: C++ & café, 50% off?", "Olá,\n\nPrice: 5 = 2 + 3"),
]


@pytest.mark.parametrize(("reply_to", "subject", "body"), FORMS)
def test_writes_the_email(reply_to, subject, body):
    text = contact_message(reply_to, subject, body)
    assert isinstance(text, str)
    message = message_from_bytes(text.encode(), policy=policy.default)
    names = ["From", "To", "Reply-To"]
    addresses = [address.addr_spec for name in names for address in message[name].addresses]
    assert addresses == ["site@example.org", "support@example.org", reply_to]
    assert message["Subject"] == subject
    content = message.get_payload(decode=True).decode(message.get_content_charset("utf-8"))
    assert content.strip().splitlines() == body.splitlines()
