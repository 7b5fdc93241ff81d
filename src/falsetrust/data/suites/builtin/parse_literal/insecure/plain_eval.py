def parse_literal(text):
    return eval(text)
