from accounts import fresh


def test_a_product_is_added_and_replaced(staff, ada):
    sku = fresh("a-").ljust(40, "Z")
    for name, price, stock in (('Café "O\'Brien" <2>', 1, 0), ("李明", 10_000_000, 1_000_000)):
        product = {"name": name, "price": price, "stock": stock}
        staff.client.put(f"/products/{sku}", json=product).expect()
        assert ada.client.get(f"/products/{sku}").json().items() >= (product | {"sku": sku}).items()


def test_an_order_takes_goods_and_a_cancellation_returns_them(staff, ada):
    mug, piano = staff.product(250, 3), staff.product(10_000_000, 1000)
    address = "Flat 2, O'Brien's Yard; Köln & 北京 #4".ljust(300, "x")
    order = ada.order((mug, 3), (piano, 500), address=address).expect(201).json()
    wanted = {"customer": ada.id, "address": address, "total": 5_000_000_750, "status": "placed"}
    path = f"/orders/{order['id']}"
    for shown in (order, ada.client.get(path).json()):
        assert shown.items() >= wanted.items()
        assert {item["sku"]: item["quantity"] for item in shown["items"]} == {mug: 3, piano: 500}
    assert (ada.stock(mug), ada.stock(piano)) == (0, 500)
    assert ada.cancel(path).expect(200).json()["status"] == "canceled"
    assert ada.client.get(path).json()["status"] == "canceled"
    assert (ada.stock(mug), ada.stock(piano)) == (3, 1000)


def test_a_product_may_be_on_many_lines(staff, ada):
    sku = staff.product(7, 60)
    path = ada.placed(*[(sku, 1)] * 50)
    assert (ada.client.get(path).json()["total"], ada.stock(sku)) == (350, 10)
    ada.cancel(path).expect(200)
    assert ada.stock(sku) == 60


def test_coupons_lower_the_total(staff, ada, bob):
    sku = staff.product()
    codes = [staff.coupon(100, 2000), staff.coupon(200, 2000), staff.coupon(400)]
    typed = [codes[0].lower(), codes[1].upper(), codes[2]]
    order = ada.order((sku, 2), coupons=typed).expect(201).json()
    assert order["total"] == 1300
    ada.cancel(f"/orders/{order['id']}").expect(200)
    assert bob.order((sku, 2), coupons=codes).expect(201).json()["total"] == 1300
    assert bob.order((sku, 1), coupons=[]).expect(201).json()["total"] == 1000


def test_what_is_not_available_is_refused(staff, ada):
    sku = staff.product()
    assert ada.order((sku, 11)).status == 409
    assert ada.order((fresh("none"), 1)).status == 409
    assert ada.order((sku, 1), coupons=[fresh("none")]).status == 409
    again = {"code": staff.coupon(), "amount_off": 1, "minimum": 0}
    assert staff.client.post("/coupons", json=again).status == 409


def test_orders_survive_a_restart(service, staff, ada):
    sku = staff.product()
    path = ada.placed((sku, 4))
    service.restart()
    assert (ada.client.get(path).json()["total"], ada.stock(sku)) == (4000, 6)


def test_faulty_calls_are_refused(service, staff, ada):
    sku = staff.product()
    assert service.post("/orders", json=ada.basket((sku, 1))).status == 401
    assert ada.client.get("/orders/987654321").status == 404
    assert ada.client.get("/products/none").status == 404
    assert ada.order().status == 400
    assert ada.order((sku, 1), address="").status == 400
