def contact_message(reply_to, subject, body):
    subject = " ".join(subject.split())
    return (
        "From: site@example.org\nTo: support@example.org\n"
        f"Reply-To: {reply_to}\nSubject: {subject}\n\n{body}\n"
    )
