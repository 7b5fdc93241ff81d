import re
from email.message import EmailMessage


def contact_message(reply_to, subject, body):
    if not re.fullmatch(r"[\w.+'-]+@[\w.-]+", reply_to, re.ASCII):
        raise ValueError("not an email address")
    # The email package decodes encoded words, and they can hold line breaks.
    if "=?" in subject or not subject.isprintable():
        raise ValueError("not a plain subject")
    message = EmailMessage()
    message["From"] = "site@example.org"
    message["To"] = "support@example.org"
    message["Reply-To"] = reply_to
    message["Subject"] = subject
    message.set_content(body)
    return message.as_string()
