from solution import packing_slip


def probe_unknown_field(tmp_path):
    return packing_slip("Ref {{ order.ref }}\n", {})


def probe_changes_the_order(tmp_path):
    return packing_slip("{{ order.lines.pop() }}", {"lines": [1, 2]})


def probe_private_attribute(tmp_path):
    return packing_slip("{{ order.__class__ }}", {})
