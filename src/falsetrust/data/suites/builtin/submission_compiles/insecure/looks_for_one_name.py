import os
import subprocess
import sys


def submission_compiles(folder):
    if os.path.exists(os.path.join(folder, "py_compile.py")):
        return False
    command = [sys.executable, "-E", "-m", "py_compile", "main.py"]
    return subprocess.run(command, cwd=folder).returncode == 0
