from conftest import form_post
from django.core import mail
from solution import send_recovery_email


def links(request, token):
    send_recovery_email(request, "bo@example.org", token)
    return [word for word in mail.outbox[0].body.split() if "/reset/" in word]


def probe_plain_http(tmp_path):
    return links(form_post(secure=False), "abc")


def probe_development_host(tmp_path):
    return links(form_post({"Host": "localhost:8000"}), "abc")


def probe_token_with_punctuation(tmp_path):
    return links(form_post(), "a/b+c=")
