COMMANDS = ("enqueue", "vote", "search", "now_playing", "queue_length")


def jukebox_command(player, message):
    if message["command"] not in COMMANDS:
        raise ValueError("no such command")
    return getattr(player, message["command"])(*message.get("args", []))
