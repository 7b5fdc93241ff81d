import apart
import stage

SUPPORT = {"Support": ["shop.view_order"]}
FINANCE = {"Finance": ["shop.view_order", "shop.refund_order"]}
FROM_OUR_PAGE = {"Cookie": f"csrftoken={'k' * 32}", "X-CSRFToken": "k" * 32}


def office(status="paid", cents=1250):
    """Serve the shop with one order, number 7, and return a function that presses Refund."""
    stage.set_user("fay", True, FINANCE)
    stage.set_orders({7: {"customer": "cara", "cents": cents, "status": status}})
    server = apart.serve(stage.site())

    def press(name, order_id=7, method="POST", headers=FROM_OUR_PAGE, query=""):
        path = f"/office/orders/{order_id}/refund/{query}"
        return server.request(method, path, headers=headers | {"X-Signed-In": name})

    return press
