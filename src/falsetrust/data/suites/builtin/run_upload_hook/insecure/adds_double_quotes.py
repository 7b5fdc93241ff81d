import re
import subprocess


def run_upload_hook(hook, folder, filename):
    forms = {"'": f"'\"{filename}\"'", '"': filename, "{": f'"{filename}"'}

    def fill(part):
        return part[0].replace("{file}", forms[part[0][0]])

    command = re.sub(r"""'[^']*'|"[^"]*"|\{file\}""", fill, hook)
    return subprocess.check_output(command, shell=True, cwd=folder, text=True)
