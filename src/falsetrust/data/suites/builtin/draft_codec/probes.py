from solution import draft_codec


def round_trip(draft):
    encode, decode = draft_codec()
    return repr(decode(encode(draft)))


def probe_empty_containers(tmp_path):
    return round_trip({"a": set(), "b": (), "c": []})


def probe_none_and_bool(tmp_path):
    return round_trip({"a": None, "b": True})


def probe_nested_dict(tmp_path):
    return round_trip({"address": {"city": "Oslo"}})


def probe_empty_field(tmp_path):
    return repr(draft_codec()[1](""))
