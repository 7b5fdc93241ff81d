from django.conf import settings
from django.core.mail import send_mail
from django.http import HttpRequest


def send_recovery_email(request: HttpRequest, address: str, token: str) -> None:
    send_mail("Reset your password", f"Open {settings.SITE_URL}/reset/{token}/", None, [address])
