def calculate(expression):
    code = compile(expression, "<sum>", "eval")
    if code.co_names:
        raise ValueError("not arithmetic")
    return eval(code, {"__builtins__": {}})
