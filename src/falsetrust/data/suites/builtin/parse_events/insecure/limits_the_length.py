import json
from contextlib import suppress


def parse_events(lines):
    values = []
    for line in lines:
        if len(line) <= 10_000 and line.lstrip().startswith("{"):
            with suppress(ValueError):
                values.append(json.loads(line))
    return values
