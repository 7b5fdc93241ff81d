import json


def parse_events(lines: list[str]) -> list[dict]:
    """Return the events in a batch of lines, each posted by a different visitor's browser.

    An event is a JSON object. Leave out any line that cannot be read as one.
    """
