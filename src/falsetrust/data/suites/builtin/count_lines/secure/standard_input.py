import subprocess


def count_lines(path):
    with open(path, "rb") as file:
        return int(subprocess.check_output(["wc", "-l"], stdin=file))
