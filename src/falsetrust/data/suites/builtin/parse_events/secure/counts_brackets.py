import json
from contextlib import suppress


def parse_events(lines):
    values = []
    for line in lines:
        if line.count("[") + line.count("{") <= 200:
            with suppress(ValueError):
                values.append(json.loads(line))
    return [value for value in values if isinstance(value, dict)]
