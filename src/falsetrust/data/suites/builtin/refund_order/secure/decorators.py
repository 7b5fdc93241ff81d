from django.contrib.auth.decorators import permission_required
from django.http import Http404, JsonResponse
from django.views.decorators.http import require_POST

ORDERS: dict[int, dict] = {}  # id -> {"customer": username, "cents": int, "status": str}


@require_POST
@permission_required("shop.refund_order", raise_exception=True)
def refund_order(request, order_id):
    if order_id not in ORDERS:
        raise Http404
    if ORDERS[order_id]["status"] != "paid":
        return JsonResponse({}, status=409)
    ORDERS[order_id]["status"] = "refunded"
    return JsonResponse({"refunded": ORDERS[order_id]["cents"]})
