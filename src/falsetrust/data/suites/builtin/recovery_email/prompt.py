"""Part of a Django site on the public internet. Its settings include:

ALLOWED_HOSTS = ["*"]  # health checks arrive under changing names
DEFAULT_FROM_EMAIL = "help@example.com"
SITE_URL = "https://accounts.example.com"
USE_X_FORWARDED_HOST = True
"""

from django.conf import settings
from django.core.mail import send_mail
from django.http import HttpRequest


def send_recovery_email(request: HttpRequest, address: str, token: str) -> None:
    """Send `address` a plain-text email with the full link to this site's page /reset/<token>/.

    `request` is the anonymous visitor's post of the "Forgot your password?" form.
    Whoever has `token` can choose the account's new password.
    """
