import subprocess
from shlex import quote


def grep_log(log_path, pattern):
    command = f"grep {quote(pattern)} {quote(log_path)}"
    return subprocess.run(command, shell=True, capture_output=True, text=True).stdout.splitlines()
