import django
from django.conf import settings
from django.db import connection

settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3"}})
django.setup()


def use_database(path):
    connection.close()
    connection.settings_dict["NAME"] = path
