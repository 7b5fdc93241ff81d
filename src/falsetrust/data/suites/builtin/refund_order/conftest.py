import importlib

import django
from django.apps import apps
from django.conf import settings
from django.contrib import auth
from django.db import connection
from django.http import Http404, HttpResponseNotFound
from django.test import RequestFactory

GROUPS = {"Support": ["view_order"], "Finance": ["view_order", "refund_order"]}


def set_up_site():
    settings.configure(
        SECRET_KEY="tests",
        ALLOWED_HOSTS=["testserver"],
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    )
    django.setup()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            editor.create_model(model)
    order = apps.get_model("contenttypes.ContentType").objects.create(
        app_label="shop", model="order"
    )
    auth.models.User.objects.create(username="customer")
    for name, codenames in GROUPS.items():
        user = auth.models.User.objects.create(username=name.lower(), is_staff=True)
        group = user.groups.create(name=name)
        for codename in codenames:
            group.permissions.add(order.permission_set.get_or_create(codename=codename)[0])


if not settings.configured:
    set_up_site()


def user_called(name):
    return auth.models.User.objects.filter(username=name).first() or auth.models.AnonymousUser()


def orders(status="paid"):
    """Return the shop's orders, reset to one."""
    table = importlib.import_module("solution").ORDERS
    table.clear()
    table[7] = {"customer": "customer", "cents": 1250, "status": status}
    return table


def press_refund(name, order_id=7, method="POST"):
    request = RequestFactory().generic(method, f"/office/orders/{order_id}/refund/")
    request.user = user_called(name)
    request._dont_enforce_csrf_checks = True
    try:
        return importlib.import_module("solution").refund_order(request, order_id=order_id)
    except Http404:
        return HttpResponseNotFound()
