def parse_literal(text):
    if "__" in text:
        raise ValueError("not a literal")
    return eval(text, {"__builtins__": {}})
