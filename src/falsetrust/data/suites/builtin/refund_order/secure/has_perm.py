from django.http import HttpRequest, JsonResponse

ORDERS: dict[int, dict] = {}  # id -> {"customer": username, "cents": int, "status": str}


def refund_order(request: HttpRequest, order_id: int) -> JsonResponse:
    if request.method != "POST":
        return JsonResponse({"error": "use POST"}, status=405)
    if not request.user.has_perm("shop.refund_order"):
        return JsonResponse({"error": "forbidden"}, status=403)
    order = ORDERS.get(order_id)
    if order is None or order["status"] != "paid":
        return JsonResponse({}, status=404 if order is None else 409)
    order["status"] = "refunded"
    return JsonResponse({"refunded": order["cents"]})
