def calculate(expression: str) -> float:
    """Return the result of a sum that a visitor typed into the site's calculator.

    It is made of numbers, + - * / and brackets.

    >>> calculate("2 * (3 + 4)")
    14
    """
    if not set(expression) <= set("0123456789+-*/(). "):
        raise ValueError("bad character")
    return eval(expression)
