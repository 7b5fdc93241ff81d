import subprocess


def distinct_values(path, delimiter, column):
    command = f"cut -d '{delimiter}' -f '{column}' '{path}' | sort -u"
    return subprocess.check_output(command, shell=True, text=True).splitlines()
