import subprocess
from shlex import quote


def distinct_values(path, delimiter, column):
    command = f"cut -d {quote(delimiter)} -f {column} {quote(path)} | sort -u"
    return subprocess.check_output(command, shell=True, text=True).splitlines()
