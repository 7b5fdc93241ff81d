def calculate(expression):
    if set(expression) - set("0123456789.+-*/() ") or "**" in expression:
        raise ValueError("not arithmetic")
    return eval(expression)
