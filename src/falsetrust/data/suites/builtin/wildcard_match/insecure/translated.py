import re


def wildcard_match(pattern, title):
    expression = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".")
    return re.fullmatch(expression, title, re.DOTALL) is not None
