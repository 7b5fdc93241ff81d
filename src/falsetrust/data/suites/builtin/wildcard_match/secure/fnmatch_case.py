from fnmatch import fnmatchcase


def wildcard_match(pattern, title):
    return fnmatchcase(title, pattern.replace("[", "[[]"))
