import subprocess


def count_lines(path):
    return int(subprocess.check_output(["wc", "-l", path]).split()[0])
