def test_two_returns_and_a_retry(open_shop):
    shop = open_shop()
    shop.buy(mug=4)
    keys = ["app:7/a+b='1'", "app:7/a+b='1'", "b"]
    assert [shop.give_back(key, 1).json() for key in keys] == [{"refunded": 1000}] * 3
    assert sum(shop.refunds) == 2000


def test_a_whole_order_with_a_coupon(open_shop):
    shop = open_shop()
    shop.buy("TEN", mug=4)
    assert shop.give_back("a", 4).json() == {"refunded": 3000}


def test_only_delivered_orders(open_shop):
    shop = open_shop()
    shop.buy(mug=1)
    for status in ("paid", "cancelled"):
        shop.sql("UPDATE orders SET status = ?", status)
        assert shop.give_back(status, 1).status == 409
