import re
import subprocess


def count_lines(path):
    quoted = re.sub(r'(["$`])', r"\\\1", path)
    return int(subprocess.check_output(f'wc -l < "{quoted}"', shell=True))
