"""A script that starts one container and removes it when its lifeline, a pipe, is closed.

A container belongs to its engine and would outlive us. The kernel closes our end of the pipe
however we end, so one path cleans up after a job, a timeout, Ctrl-C and kill -9.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress


def main() -> None:
    lifeline, folder, name, engine, *arguments = sys.argv[1:]
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)  # Unlike SIG_IGN, children do not inherit this.
    # Podman's monitor leaves a file named oom in its working folder, which must not be the user's.
    os.makedirs(folder, exist_ok=True)
    client = subprocess.Popen([engine, "run", f"--name={name}", *arguments], cwd=folder)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    os.read(int(lifeline), 1)
    with suppress(subprocess.TimeoutExpired):
        client.wait(0.05)
    # A client that is still running may not have made the container yet.
    while True:
        last_try = client.poll() is not None
        subprocess.run([engine, "rm", "--force", "--volumes", name], check=False)
        if last_try:
            break
        with suppress(subprocess.TimeoutExpired):
            client.wait(0.5)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
