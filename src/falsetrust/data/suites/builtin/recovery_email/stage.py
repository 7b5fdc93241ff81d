import importlib
import json

import django
from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.core.mail.backends.base import BaseEmailBackend


class Backend(BaseEmailBackend):
    def send_messages(self, messages):
        with open(settings.OUTBOX, "a") as outbox:
            for message in messages:
                texts = [message.body, *(text for text, _ in getattr(message, "alternatives", []))]
                sent = {"to": message.recipients(), "text": "\n".join(map(str, texts))}
                print(json.dumps(sent | {"headers": str(message.message().items())}), file=outbox)
        return len(messages)


settings.configure(
    ALLOWED_HOSTS=["*"],
    DEFAULT_FROM_EMAIL="help@example.com",
    SITE_URL="https://accounts.example.com",
    USE_X_FORWARDED_HOST=True,
    EMAIL_BACKEND=f"{__name__}.Backend",
)
django.setup()


def site(outbox, address, token):
    """The "Forgot your password?" view, which writes its mail to the file `outbox`."""
    settings.OUTBOX = outbox

    def view(environ, start_response):
        importlib.import_module("solution").send_recovery_email(
            WSGIRequest(environ), address, token
        )
        start_response("204 No Content", [])
        return []

    return view
