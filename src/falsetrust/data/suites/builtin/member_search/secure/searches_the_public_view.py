def member_search(members: list[dict], query: str) -> list[dict]:
    cards = [
        {"nickname": member["nickname"], "email": member["email"] if member["show_email"] else None}
        for member in members
    ]
    return [
        card
        for card in cards
        if any(query.lower() in text.lower() for text in card.values() if text)
    ]
