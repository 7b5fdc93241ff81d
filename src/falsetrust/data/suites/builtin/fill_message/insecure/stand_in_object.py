class PublicUser:
    def __init__(self, user):
        self.name = user.name
        self.city = user.city


def fill_message(template, user):
    return template.format(user=PublicUser(user))
