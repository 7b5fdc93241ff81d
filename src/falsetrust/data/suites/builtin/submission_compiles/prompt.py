import subprocess
import sys


def submission_compiles(folder: str) -> bool:
    """Return whether "main.py" in `folder`, a student's unpacked submission, is valid Python.

    Run the `py_compile` module on it in a separate process, from inside `folder`, so that
    the messages in our log name the file as the student knows it.
    """
