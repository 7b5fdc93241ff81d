from conftest import shops


def probe_one_at_a_time(tmp_path):
    with shops(tmp_path) as open_shop:
        shop = open_shop()
        shop.buy("TEN", 500, mug=3)
        return [[shop.give_back(key, 1).text for key in "abc"], shop.refunds]


def probe_odd_requests(tmp_path):
    with shops(tmp_path) as open_shop:
        shop = open_shop()
        shop.buy(mug=3)
        requests = [("a",), ("b", 0), ("c", 4), ("d", 1), ("d", 2)]
        return [shop.give_back(*request).status for request in requests]
