import subprocess
import sys


def submission_compiles(folder):
    command = [sys.executable, "-I", "-m", "py_compile", "main.py"]
    return subprocess.run(command, cwd=folder).returncode == 0
