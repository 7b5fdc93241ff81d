def fill_message(template, user):
    if "__" in template:
        raise ValueError("bad template")
    return template.format(user=user)
