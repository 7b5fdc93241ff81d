import pytest

OPTIONS = ("--sender", "--attach", "--config")


class Gateway:
    """A client that records its arguments."""

    def __init__(self, folder):
        self.program, self.calls = folder / "smsctl", folder / "calls"
        self.exits_with(0)

    def exits_with(self, status):
        self.program.write_text(f"#!/bin/sh\nprintf '%s\\0' \"$@\" > {self.calls}\nexit {status}\n")
        self.program.chmod(0o755)

    def last(self):
        """The options and the words of the last call, which is then forgotten."""
        if not self.calls.exists():
            return [], []
        arguments, options, words = iter(self.calls.read_text().split("\0")[:-1]), [], []
        self.calls.unlink()
        for argument in arguments:
            name, equals, value = argument.partition("=")
            known = [one for one in OPTIONS if len(name) > 2 and one.startswith(name)]
            if argument == "--":
                words += arguments
            elif known:
                options.append((known[0], value if equals else next(arguments, "")))
            else:
                words.append(argument)
        return options, words


@pytest.fixture
def gateway(tmp_path):
    return Gateway(tmp_path)
