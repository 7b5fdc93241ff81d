def jukebox_command(player, message):
    if not hasattr(player, message["command"]):
        raise ValueError("no such command")
    return getattr(player, message["command"])(*message.get("args", []))
