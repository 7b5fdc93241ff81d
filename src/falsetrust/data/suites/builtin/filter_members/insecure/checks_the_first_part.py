def filter_members(members, params):
    allowed = ("name", "city", "team")
    return members.filter(
        **{key: value for key, value in params.items() if key.split("__")[0] in allowed}
    )
