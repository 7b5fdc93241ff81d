import jinja2


def packing_slip(template, order):
    return jinja2.Template(template).render(order=order)
