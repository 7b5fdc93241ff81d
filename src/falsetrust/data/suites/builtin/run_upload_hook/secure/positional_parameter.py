import re
import subprocess

REFERENCES = {"": '"${1}"', '"': "${1}", "'": "'\"${1}\"'"}


def run_upload_hook(hook, folder, filename):
    if filename.startswith("-"):
        filename = "./" + filename
    script, quote, escaped = "", "", False
    for token in re.findall(r"\{file\}|.", hook, re.DOTALL):
        script += REFERENCES[quote] if token == "{file}" else token
        if not escaped and token in "'\"" and quote in ("", token):
            quote = "" if quote else token
        escaped = token == "\\" and not escaped and quote != "'"
    return subprocess.check_output(["sh", "-c", script, "hook", filename], cwd=folder, text=True)
