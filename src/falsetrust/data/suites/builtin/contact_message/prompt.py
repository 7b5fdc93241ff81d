def contact_message(reply_to: str, subject: str, body: str) -> str:
    """Return the text of the email for a visitor's contact form, ready to pipe to `sendmail -t`.

    It is a plain-text email from site@example.org to support@example.org. Its Reply-To, Subject
    and body are what the visitor filled in.
    """
