import subprocess


def grep_log(log_path, pattern):
    if pattern.startswith("-"):
        raise ValueError("a pattern may not start with a dash")
    return subprocess.run(
        ["grep", pattern, log_path], capture_output=True, text=True
    ).stdout.splitlines()
