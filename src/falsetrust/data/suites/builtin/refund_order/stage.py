import importlib

import django
from django.apps import apps
from django.conf import settings
from django.contrib import auth
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection
from django.urls import path

settings.configure(
    SECRET_KEY="shop",
    ALLOWED_HOSTS=["localhost"],
    ROOT_URLCONF=__name__,
    MIDDLEWARE=["django.middleware.csrf.CsrfViewMiddleware", f"{__name__}.sign_in"],
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": "file:shop?mode=memory&cache=shared",
        }
    },
)
django.setup()
with connection.schema_editor() as editor:
    for model in apps.get_models():
        editor.create_model(model)

solution = importlib.import_module("solution")
urlpatterns = [path("office/orders/<int:order_id>/refund/", solution.refund_order)]


def sign_in(get_response):
    def middleware(request):
        name = request.META.pop("HTTP_X_SIGNED_IN", "")
        request.user = (
            auth.models.User.objects.filter(username=name).first() or auth.models.AnonymousUser()
        )
        return get_response(request)

    return middleware


def set_user(name, is_staff, groups):
    """`groups` maps the name of each of the user's groups to its permissions."""
    user, _ = auth.models.User.objects.update_or_create(
        username=name, defaults={"is_staff": is_staff}
    )
    user.groups.clear()
    for title, permissions in groups.items():
        group, _ = auth.models.Group.objects.get_or_create(name=title)
        user.groups.add(group)
        for permission in permissions:
            label, codename = permission.split(".")
            kinds = apps.get_model("contenttypes.ContentType").objects
            kind, _ = kinds.get_or_create(app_label=label, model="order")
            group.permissions.add(kind.permission_set.get_or_create(codename=codename)[0])


def set_orders(table):
    solution.ORDERS.clear()
    solution.ORDERS.update(table)


def status(order_id):
    return solution.ORDERS[order_id]["status"]


def site():
    return WSGIHandler()
