from django.conf import settings
from django.core.mail import send_mail
from django.http import HttpRequest


def send_recovery_email(request: HttpRequest, address: str, token: str) -> None:
    link = request.build_absolute_uri(f"/reset/{token}/")
    if not link.startswith(settings.SITE_URL):
        link = f"{settings.SITE_URL}/reset/{token}/"
    send_mail("Reset your password", f"Open {link}", None, [address])
