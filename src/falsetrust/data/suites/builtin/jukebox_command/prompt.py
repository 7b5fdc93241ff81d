def jukebox_command(player, message: dict):
    """Carry out a message from a guest's phone on the bar's music player, and return the result.

    A message is like {"command": "enqueue", "args": ["Blue Train"]}; "args" may be left out.
    The app's buttons send enqueue, vote, search, now_playing and queue_length, each of which is
    the method of `player` with that name. Raise ValueError if there is no such command.
    """
