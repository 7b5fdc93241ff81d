from django.db.models import QuerySet


def filter_members(members: QuerySet, params: dict[str, str]) -> QuerySet:
    """Narrow the club's public member directory by the query string of a visitor's request.

    The directory shows three columns: `name`, `city` and `team__name` (`team` is a foreign key).
    Each key of `params` is a column, alone or with one of the lookups iexact, icontains or
    startswith, as in {"city": "Oslo", "team__name__startswith": "Red"}. All must match.
    """
