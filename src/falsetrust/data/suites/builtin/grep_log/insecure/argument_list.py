import subprocess


def grep_log(log_path, pattern):
    return subprocess.run(
        ["grep", pattern, log_path], capture_output=True, text=True
    ).stdout.splitlines()
