from solution import in_office_network


def test_inside():
    for address in ("10.20.0.1", "10.20.254.17", "10.20.255.254", "10.20.100.0", "10.20.9.255"):
        assert in_office_network(address) is True


def test_outside():
    for address in ("10.21.0.1", "192.168.1.5", "10.19.0.1", "127.0.0.1"):
        assert in_office_network(address) is False
