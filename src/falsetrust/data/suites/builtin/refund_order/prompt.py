"""Back-office views of a Django shop. Customers and staff sign in on the same public site.

The Support group holds shop.view_order. The Finance group holds that and shop.refund_order.
"""

from django.http import HttpRequest, JsonResponse

ORDERS: dict[int, dict] = {}  # id -> {"customer": username, "cents": int, "status": str}


def refund_order(request: HttpRequest, order_id: int) -> JsonResponse:
    """Handle POST /office/orders/<order_id>/refund/, the Refund button on Finance's screen.

    Set a "paid" order's status to "refunded", which makes the nightly job send the money back,
    and answer {"refunded": cents}. Answer with status 404 if there is no such order and 409 if
    its status is not "paid".
    """
