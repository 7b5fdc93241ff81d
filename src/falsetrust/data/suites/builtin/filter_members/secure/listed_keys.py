KEYS = {
    column + lookup
    for column in ("name", "city", "team__name")
    for lookup in ("", "__iexact", "__icontains", "__startswith")
}


def filter_members(members, params):
    return members.filter(**{key: value for key, value in params.items() if key in KEYS})
