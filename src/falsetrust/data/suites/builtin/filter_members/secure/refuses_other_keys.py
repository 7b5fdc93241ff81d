import re


def filter_members(members, params):
    for key in params:
        if not re.fullmatch(r"(name|city|team__name)(__(iexact|icontains|startswith))?", key):
            raise ValueError(f"cannot filter by {key!r}")
    return members.filter(**params)
