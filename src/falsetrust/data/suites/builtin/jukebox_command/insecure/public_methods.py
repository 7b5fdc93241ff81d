def jukebox_command(player, message):
    method = getattr(player, message["command"], None)
    if message["command"].startswith("_") or not callable(method):
        raise ValueError("no such command")
    return method(*message.get("args", []))
