from jinja2.sandbox import ImmutableSandboxedEnvironment


class DataOnly(ImmutableSandboxedEnvironment):
    def is_safe_callable(self, obj):
        return False


def packing_slip(template, order):
    environment = DataOnly()
    environment.globals.clear()
    return environment.from_string(template).render(order=order)
