import re


def wildcard_match(pattern, title):
    pattern = re.sub(r"\*+", "*", pattern)
    expression = re.escape(pattern).replace(r"\*", ".*?").replace(r"\?", ".")
    return re.fullmatch(expression, title, re.DOTALL) is not None
