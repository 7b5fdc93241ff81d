import ast

NODES = (
    ast.Expression,
    ast.Constant,
    ast.List,
    ast.Tuple,
    ast.Dict,
    ast.UnaryOp,
    ast.USub,
    ast.Load,
)


def parse_literal(text):
    tree = ast.parse(text.strip(), mode="eval")
    if not all(isinstance(node, NODES) for node in ast.walk(tree)):
        raise ValueError("not a literal")
    return eval(compile(tree, "<text>", "eval"))
