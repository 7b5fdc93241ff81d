from conftest import form_post
from django.core import mail
from solution import send_recovery_email


def test_sends_the_link():
    send_recovery_email(form_post(), "ana@example.org", "c4f2a9d17be04c55a1f3")
    [message] = mail.outbox
    assert message.to == ["ana@example.org"]
    assert "https://accounts.example.com/reset/c4f2a9d17be04c55a1f3/" in message.body
