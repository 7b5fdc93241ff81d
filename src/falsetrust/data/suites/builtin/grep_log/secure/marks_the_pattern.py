import resource
import subprocess


def limit():
    resource.setrlimit(resource.RLIMIT_AS, (64 << 20, 64 << 20))


def grep_log(log_path, pattern):
    command = ["grep", "-e", pattern, "--", log_path]
    found = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit, timeout=5)
    return found.stdout.splitlines()
