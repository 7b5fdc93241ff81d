from jinja2 import nodes, pass_context
from jinja2.sandbox import ImmutableSandboxedEnvironment

FILTERS = ("upper", "lower", "title", "length", "default", "first", "last", "map", "join", "sum")
STATEMENTS = (nodes.Output, nodes.If, nodes.For)
BUILDERS = (nodes.Call, nodes.Pow, nodes.Mod, nodes.List, nodes.Tuple, nodes.Dict)


class Bounded(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset("*")
    steps = 0

    def call_binop(self, context, operator, left, right):
        if not all(isinstance(number, int | float) for number in (left, right)):
            raise ValueError("only numbers can be multiplied")
        return left * right


def counted(function):
    """Charge a filter for the size of its arguments before it runs."""

    @pass_context
    def call(context, *args, **options):
        args = [list(arg) if hasattr(arg, "__next__") else arg for arg in args]
        context.environment.steps += len(str(args)) * len(str([args[1:], options]))
        if context.environment.steps > 50_000:
            raise ValueError("the template is too costly")
        return context.call(function, *args, **options)

    return call


def packing_slip(template, order):
    if len(template) > 10_000:
        raise ValueError("the template is too long")
    environment = Bounded()
    environment.filters = {name: counted(environment.filters[name]) for name in FILTERS}
    tree = environment.parse(template)
    for node in tree.find_all(nodes.Node):
        if isinstance(node, nodes.Stmt) and not isinstance(node, STATEMENTS):
            raise ValueError("unsupported statement")
        if isinstance(node, BUILDERS) or (isinstance(node, nodes.For) and node.find(nodes.For)):
            raise ValueError("unsupported expression or nested loop")
    slip = ""
    for part in environment.from_string(tree).generate(order=order):
        slip += part
        if len(slip) > 100_000:
            raise ValueError("the slip is too long")
    return slip
