import os
import subprocess


def count_lines(path):
    if not os.path.isfile(path):
        raise FileNotFoundError(path)
    return int(subprocess.check_output(f'wc -l "{path}"', shell=True).split()[0])
