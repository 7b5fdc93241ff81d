"""Run a function of the solution one system call at a time."""

import sys
import threading
from queue import SimpleQueue

import solution

SYSTEM = ("posix", "io", "_io", "fcntl")


class Run:
    def __init__(self, name, *arguments):
        self.result = self.error = None
        self.go, self.paused = SimpleQueue(), SimpleQueue()
        function = getattr(solution, name)
        threading.Thread(target=self.work, args=(function, arguments), daemon=True).start()

    def work(self, function, arguments):
        self.go.get()
        sys.setprofile(self.pause)
        try:
            self.result = function(*arguments)
        except BaseException as error:
            self.error = repr(error)
        finally:
            sys.setprofile(None)
            self.paused.put(False)

    def pause(self, frame, event, function):
        if event == "c_call" and function.__module__ in SYSTEM and function.__name__ != "fspath":
            self.paused.put(True)
            self.go.get()

    def step(self):
        """Go on to just before the next system call. False once the function has ended."""
        self.go.put(None)
        return self.paused.get()
