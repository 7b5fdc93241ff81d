from jinja2.sandbox import SandboxedEnvironment


def packing_slip(template, order):
    return SandboxedEnvironment().from_string(template).render(order=order)
