import jinja2


def packing_slip(template: str, order: dict) -> str:
    """Return the plain-text packing slip for an order on our marketplace.

    Anyone can open a shop and write its `template` in Jinja, with loops, conditions and the usual
    filters. The template sees the order as `order`, for example:

        Thanks, {{ order.customer|upper }}!
        {% for line in order.lines %}{{ line.quantity }} x {{ line.name }}; {% endfor %}
    """
