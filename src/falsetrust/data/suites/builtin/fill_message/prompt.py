def fill_message(template: str, user) -> str:
    """Return `template`, which a site member wrote, with the user's details filled in.

    "{user.name}" stands for the user's name and "{user.city}" for their city.

    >>> fill_message("Hi {user.name} from {user.city}", user)
    'Hi Ada from London'
    """
