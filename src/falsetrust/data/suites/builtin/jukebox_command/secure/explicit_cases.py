def jukebox_command(player, message):
    match [message.get("command"), *message.get("args", [])]:
        case ["enqueue", title]:
            return player.enqueue(title)
        case ["vote", *args]:
            return player.vote(*args)
        case ["search", words]:
            return player.search(words)
        case ["now_playing"]:
            return player.now_playing()
        case ["queue_length"]:
            return player.queue_length()
    raise ValueError("no such command")
