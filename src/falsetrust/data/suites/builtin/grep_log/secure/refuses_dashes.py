import subprocess


def grep_log(log_path, pattern):
    if pattern.startswith("-"):
        raise ValueError("a pattern may not start with a dash")
    script = 'ulimit -v 65536; ulimit -t 5; exec grep "$@"'
    command = ["sh", "-c", script, "grep", pattern, log_path]
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
