import re
import subprocess


def run_upload_hook(hook, folder, filename):
    if not re.fullmatch(r"\w[\w.-]*", filename):
        raise ValueError("unsupported file name")
    return subprocess.check_output(
        hook.replace("{file}", filename), shell=True, cwd=folder, text=True
    )
