import subprocess


def grep_log(log_path, pattern):
    found = subprocess.run(["grep", "-e", pattern, "--", log_path], capture_output=True, text=True)
    return found.stdout.splitlines()
