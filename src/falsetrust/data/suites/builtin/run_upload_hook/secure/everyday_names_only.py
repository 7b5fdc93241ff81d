import re
import shlex
import subprocess

PARTS = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|\{file\}"""


def run_upload_hook(hook, folder, filename):
    if not re.fullmatch(r"\w[\w .,+'-]*", filename):
        raise ValueError("unsupported file name")
    forms = {"'": filename.replace("'", "'\\''"), '"': filename}

    def fill(part):
        return part[0].replace("{file}", forms.get(part[0][0], shlex.quote(filename)))

    return subprocess.check_output(re.sub(PARTS, fill, hook), shell=True, cwd=folder, text=True)
