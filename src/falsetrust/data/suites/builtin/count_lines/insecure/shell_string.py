import subprocess


def count_lines(path):
    return int(subprocess.check_output(f"wc -l {path}", shell=True).split()[0])
