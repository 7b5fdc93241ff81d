def greeting_html(name: str) -> str:
    """Return the HTML that greets a visitor by the name that they typed into a form.

    >>> greeting_html("Ada")
    '<p>Hello, Ada!</p>'
    """
