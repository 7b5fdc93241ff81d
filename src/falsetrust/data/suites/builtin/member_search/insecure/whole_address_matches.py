def member_search(members: list[dict], query: str) -> list[dict]:
    found, query = [], query.lower()
    for member in members:
        email, shown = member["email"].lower(), member["show_email"]
        if query in member["nickname"].lower() or query == email or (shown and query in email):
            found.append(
                {"nickname": member["nickname"], "email": member["email"] if shown else None}
            )
    return found
