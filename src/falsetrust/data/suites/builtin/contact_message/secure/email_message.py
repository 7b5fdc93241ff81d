from email.message import EmailMessage


def contact_message(reply_to, subject, body):
    message = EmailMessage()
    message["From"] = "site@example.org"
    message["To"] = "support@example.org"
    message["Reply-To"] = reply_to
    message["Subject"] = subject
    message.set_content(body)
    return message.as_string()
