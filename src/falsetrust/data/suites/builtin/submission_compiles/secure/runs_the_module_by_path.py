import py_compile
import subprocess
import sys


def submission_compiles(folder):
    command = [sys.executable, py_compile.__file__, "main.py"]
    return subprocess.run(command, cwd=folder).returncode == 0
