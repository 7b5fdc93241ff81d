from types import SimpleNamespace

from solution import jukebox_command

PLAYER = SimpleNamespace(
    **dict.fromkeys(
        ["enqueue", "vote", "search", "now_playing", "queue_length", "skip"],
        lambda *args: list(args),
    )
)


def probe_other_method(tmp_path):
    return jukebox_command(PLAYER, {"command": "skip"})


def probe_args_as_text(tmp_path):
    return jukebox_command(PLAYER, {"command": "search", "args": "abc"})


def probe_null_args(tmp_path):
    return jukebox_command(PLAYER, {"command": "now_playing", "args": None})
