import ast

DATA = (ast.Constant, ast.List, ast.Dict, ast.UnaryOp, ast.USub)
STRUCTURE = (ast.Module, ast.Assign, ast.Name, ast.Store, ast.Load)


def read_theme(source):
    tree = ast.parse(source)
    if not all(isinstance(node, DATA + STRUCTURE) for node in ast.walk(tree)):
        raise ValueError("a theme holds only assignments of data")
    settings = {}
    exec(compile(tree, "<theme>", "exec"), {"__builtins__": {}}, settings)
    return settings
