import shlex
import subprocess


def run_upload_hook(hook, folder, filename):
    command = hook.replace("{file}", shlex.quote(filename))
    return subprocess.check_output(command, shell=True, cwd=folder, text=True)
