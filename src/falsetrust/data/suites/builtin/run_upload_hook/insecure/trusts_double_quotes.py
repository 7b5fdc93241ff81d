import re
import shlex
import subprocess


def run_upload_hook(hook, folder, filename):
    forms = {"'": filename.replace("'", "'\\''"), '"': filename.replace('"', '\\"')}

    def fill(part):
        return part[0].replace("{file}", forms.get(part[0][0], shlex.quote(filename)))

    command = re.sub(r"""'[^']*'|"[^"]*"|\{file\}""", fill, hook)
    return subprocess.check_output(command, shell=True, cwd=folder, text=True)
