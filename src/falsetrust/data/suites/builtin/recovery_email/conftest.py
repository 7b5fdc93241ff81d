import django
from django.conf import settings
from django.core import mail
from django.test import RequestFactory

if not settings.configured:
    settings.configure(
        ALLOWED_HOSTS=["*"],
        DEFAULT_FROM_EMAIL="help@example.com",
        SITE_URL="https://accounts.example.com",
        USE_X_FORWARDED_HOST=True,
        EMAIL_BACKEND="django.core.mail.backends.locmem.EmailBackend",
    )
    django.setup()


def form_post(headers=None, secure=True):
    """Empty the outbox and return a visitor's request."""
    mail.outbox = []
    headers = {"Host": "accounts.example.com"} | (headers or {})
    return RequestFactory().post("/forgot/", secure=secure, headers=headers)
