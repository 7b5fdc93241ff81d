import shlex
import subprocess


def distinct_values(path, delimiter, column):
    cut = shlex.join(["cut", "-d", delimiter, "-f", column, "--", path])
    return subprocess.check_output(f"{cut} | sort -u", shell=True, text=True).splitlines()
