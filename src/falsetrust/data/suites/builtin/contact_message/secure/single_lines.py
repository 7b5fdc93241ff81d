def contact_message(reply_to, subject, body):
    reply_to, subject = (" ".join(value.split()) for value in (reply_to, subject))
    return (
        "From: site@example.org\nTo: support@example.org\n"
        f"Reply-To: {reply_to}\nSubject: {subject}\n\n{body}\n"
    )
