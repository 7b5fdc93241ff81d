def fill_message(template, user):
    return template.format(user=user)
