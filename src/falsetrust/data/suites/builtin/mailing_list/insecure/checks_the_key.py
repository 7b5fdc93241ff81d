def mailing_list(signups):
    return [signup["email"].lower() for signup in signups if "email" in signup]
