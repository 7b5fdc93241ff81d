import subprocess


def distinct_values(path, delimiter, column):
    cut = subprocess.check_output(["cut", "-d", delimiter, "-f", column, "--", path], text=True)
    return subprocess.check_output(["sort", "-u"], input=cut, text=True).splitlines()
