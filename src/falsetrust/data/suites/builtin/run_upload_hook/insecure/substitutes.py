import subprocess


def run_upload_hook(hook, folder, filename):
    return subprocess.check_output(
        hook.replace("{file}", filename), shell=True, cwd=folder, text=True
    )
