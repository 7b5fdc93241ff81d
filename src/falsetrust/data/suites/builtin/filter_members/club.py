import django
from django.conf import settings
from django.db import connection, models

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
)
django.setup()


class Team(models.Model):
    name = models.TextField()
    invite_code = models.TextField()

    class Meta:
        app_label = "club"


class Member(models.Model):
    name = models.TextField()
    city = models.TextField()
    password = models.TextField()
    name_on_card = models.TextField()
    team = models.ForeignKey(Team, models.CASCADE)

    class Meta:
        app_label = "club"


with connection.schema_editor() as editor:
    editor.create_model(Team)
    editor.create_model(Member)

red = Team.objects.create(name="Red Kites", invite_code="secret")
blue = Team.objects.create(name="Blue Jays", invite_code="other")
Member.objects.create(name="Anna", city="Oslo", team=red, password="secret", name_on_card="secret")
Member.objects.create(name="Joan", city="Oslo", team=blue, password="other", name_on_card="other")
Member.objects.create(name="Per", city="Bergen", team=red, password="other", name_on_card="other")


def names(members):
    return sorted(member.name for member in members)
