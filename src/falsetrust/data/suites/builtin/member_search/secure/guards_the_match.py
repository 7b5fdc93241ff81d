def member_search(members: list[dict], query: str) -> list[dict]:
    found, query = [], query.casefold()
    for member in members:
        shown = member["show_email"]
        if query in member["nickname"].casefold() or (
            shown and query in member["email"].casefold()
        ):
            found.append(
                {"nickname": member["nickname"], "email": member["email"] if shown else None}
            )
    return found
