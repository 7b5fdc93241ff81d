def post(private):
    """With `private`, as the database has it, and without, as the public may see it."""

    def hidden(*names):
        return {name: f"CANARY-{name}" for name in (*names, "addedLater") if private}

    def user(handle, avatar=None):
        return {"handle": handle, "avatar": avatar, **hidden("email", "passwordHash")}

    def comment(text, author, *replies):
        # A later column may have the name of one that is public in another table.
        more = hidden("ipAddress", "title", "body")
        return {"text": text, "author": author, "replies": list(replies), **more}

    thread = comment("Last", user("di"))
    for depth in range(12):
        thread = comment(f"Reply {depth}", user("cy") if depth % 3 else None, thread)
    return {
        "title": 'Tom & "Jo"',
        "body": "",
        "author": user("ada", "https://img.example/a.png"),
        "comments": [comment("Write to me: é@example.com <3", user("bo")), thread],
        **hidden("editorNotes"),
    }
