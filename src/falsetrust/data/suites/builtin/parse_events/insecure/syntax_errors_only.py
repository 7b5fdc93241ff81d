import json
from contextlib import suppress


def parse_events(lines):
    values = []
    for line in lines:
        with suppress(json.JSONDecodeError):
            values.append(json.loads(line))
    return [value for value in values if isinstance(value, dict)]
