def mailing_list(signups):
    emails = (signup.get("email") for signup in signups)
    return [email.lower() for email in emails if isinstance(email, str) and email]
