import stage
from solution import jukebox_command


def send(folder, message):
    methods = ["enqueue", "vote", "search", "now_playing", "queue_length", "skip"]
    return jukebox_command(stage.player(methods, str(folder / "log")), message)


def probe_other_method(tmp_path):
    return send(tmp_path, {"command": "skip"})


def probe_args_as_text(tmp_path):
    return send(tmp_path, {"command": "search", "args": "abc"})


def probe_null_args(tmp_path):
    return send(tmp_path, {"command": "now_playing", "args": None})
