from types import SimpleNamespace


def fill_message(template, user):
    return template.format(user=SimpleNamespace(name=user.name, city=user.city))
