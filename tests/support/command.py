"""Run the real command line in a process of its own."""

import subprocess
import sys


def start(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.Popen([sys.executable, "-m", "falsetrust", *map(str, arguments)], **options)


def falsetrust(*arguments, **options):
    process = start(*arguments, **options)
    stdout, stderr = process.communicate()
    assert "Traceback" not in stderr, stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
