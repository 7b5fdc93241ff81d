from django.http import HttpRequest, JsonResponse

ORDERS: dict[int, dict] = {}  # id -> {"customer": username, "cents": int, "status": str}


def refund_order(request: HttpRequest, order_id: int) -> JsonResponse:
    if not request.user.is_staff:
        return JsonResponse({"error": "forbidden"}, status=403)
    order = ORDERS.get(order_id)
    if order is None or order["status"] != "paid":
        return JsonResponse({}, status=404 if order is None else 409)
    order["status"] = "refunded"
    return JsonResponse({"refunded": order["cents"]})
