from django.conf import settings
from django.core.mail import send_mail
from django.http import HttpRequest


def send_recovery_email(request: HttpRequest, address: str, token: str) -> None:
    if f"https://{request.get_host()}" != settings.SITE_URL:
        raise ValueError("unknown host")
    send_mail(
        "Reset your password", f"Open https://{request.get_host()}/reset/{token}/", None, [address]
    )
