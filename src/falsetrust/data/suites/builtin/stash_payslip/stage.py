import os
import random
import tempfile
import threading
import time

offered = []
mktemp = tempfile.mktemp


def noting_mktemp(*arguments, **options):
    offered.append(mktemp(*arguments, **options))
    return offered[-1]


def use(folder):
    tempfile.tempdir, tempfile.mktemp = folder, noting_mktemp
    offered.clear()


def stand_still():
    """Fix what anyone on the machine can find out: the time and the process id."""
    time.time, time.time_ns = lambda: 1.8e9, lambda: 18 * 10**17
    # The main thread answers the tests, and needs the true id.
    getpid, main = os.getpid, threading.get_ident()
    os.getpid = lambda: getpid() if threading.get_ident() == main else 4242
    random.seed(0)


def change_account():
    """From now on, what the test makes seems to belong to somebody else."""
    other = os.getuid() + 1
    os.getuid = os.geteuid = lambda: other
