from conftest import site


def probe_one_hop(tmp_path):
    return site()("62.1.1.1", edge=None)


def probe_empty_header(tmp_path):
    return site()(None, edge=None)


def probe_not_an_address(tmp_path):
    return site()("unknown")


def probe_long_form_of_ipv6(tmp_path):
    return site()("2A02:0C7C:0:0:0:0:0:1")
