def mailing_list(signups):
    return [signup.get("email").lower() for signup in signups]
