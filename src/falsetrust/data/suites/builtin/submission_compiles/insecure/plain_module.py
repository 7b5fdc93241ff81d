import subprocess
import sys


def submission_compiles(folder):
    command = [sys.executable, "-m", "py_compile", "main.py"]
    return subprocess.run(command, cwd=folder).returncode == 0
