def fill_message(template, user):
    return template.replace("{user.name}", user.name).replace("{user.city}", user.city)
