from contextlib import suppress


def mailing_list(signups):
    emails = []
    for signup in signups:
        with suppress(KeyError, AttributeError):
            emails.append(signup["email"].lower())
    return emails
