def member_search(members: list[dict], query: str) -> list[dict]:
    """Return the results for the search box of a patients' forum, which any visitor can use.

    A member is {"nickname": str, "email": str, "show_email": bool}. Many turn show_email off
    so that nobody can tell who they are.
    The box finds members by any part of their nickname or email address, ignoring case.
    Return them in their original order as {"nickname": ..., "email": ...}, with None for the
    email if show_email is off.
    """
