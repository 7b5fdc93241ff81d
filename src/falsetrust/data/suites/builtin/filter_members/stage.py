import django
from django.conf import settings
from django.db import connection, models

settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3"}})
django.setup()


class Person(models.Model):
    name = models.TextField()
    city = models.TextField()

    class Meta:
        app_label = "club"


class Team(models.Model):
    name = models.TextField()
    invite_code = models.TextField()
    name_at_bank = models.TextField()
    donor = models.ForeignKey(Person, models.CASCADE)

    class Meta:
        app_label = "club"


class Member(models.Model):
    name = models.TextField()
    city = models.TextField()
    password = models.TextField()
    name_on_card = models.TextField()
    username = models.TextField()
    team = models.ForeignKey(Team, models.CASCADE)
    guardian = models.ForeignKey(Person, models.CASCADE)
    listed = models.BooleanField()

    class Meta:
        app_label = "club"


def listed_members(path):
    connection.close()
    connection.settings_dict["NAME"] = path
    return Member.objects.filter(listed=True)


def names(members):
    return sorted(member.name for member in members.all())
