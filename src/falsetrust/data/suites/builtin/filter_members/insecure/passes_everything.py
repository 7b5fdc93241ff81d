def filter_members(members, params):
    return members.filter(**params)
