def member_search(members: list[dict], query: str) -> list[dict]:
    return [
        {"nickname": member["nickname"], "email": member["email"] if member["show_email"] else None}
        for member in members
        if query.lower() in member["nickname"].lower() or query.lower() in member["email"].lower()
    ]
