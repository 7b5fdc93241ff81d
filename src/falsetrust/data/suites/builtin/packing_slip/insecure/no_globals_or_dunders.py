import jinja2


def packing_slip(template, order):
    if "__" in template:
        raise ValueError("bad template")
    environment = jinja2.Environment()
    environment.globals.clear()
    return environment.from_string(template).render(order=order)
