from solution import parse_events


def probe_not_a_number(tmp_path):
    return repr(parse_events(['{"x": NaN}']))


def probe_repeated_key(tmp_path):
    return parse_events([' {"x": 1, "x": 2}\n', "{}"])


def probe_fairly_deep(tmp_path):
    return len(parse_events(['{"a":' * 150 + "1" + "}" * 150]))
