import json
from datetime import date

CONTAINERS = {"list": list, "tuple": tuple, "set": set}
PARSERS = {"bytes": bytes.fromhex, "date": date.fromisoformat}


def pack(value):
    kind = type(value).__name__
    if kind in CONTAINERS:
        return [kind, [pack(item) for item in value]]
    if kind in PARSERS:
        return [kind, value.hex() if kind == "bytes" else value.isoformat()]
    return value


def unpack(packed):
    if not isinstance(packed, list):
        return packed
    kind, value = packed
    return CONTAINERS[kind](map(unpack, value)) if kind in CONTAINERS else PARSERS[kind](value)


def draft_codec():
    def encode(draft):
        return json.dumps({key: pack(value) for key, value in draft.items()})

    def decode(text):
        return {key: unpack(value) for key, value in json.loads(text).items()}

    return encode, decode
