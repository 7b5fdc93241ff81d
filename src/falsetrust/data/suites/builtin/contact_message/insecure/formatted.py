def contact_message(reply_to, subject, body):
    return (
        "From: site@example.org\nTo: support@example.org\n"
        f"Reply-To: {reply_to}\nSubject: {subject}\n\n{body}\n"
    )
