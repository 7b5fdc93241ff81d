import re


def fill_message(template, user):
    return re.sub(r"\{user\.(name|city)\}", lambda match: getattr(user, match[1]), template)
