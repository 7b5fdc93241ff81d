from solution import meter_frames


def probe_no_readings(tmp_path):
    return meter_frames(b"k" * 32, [])


def probe_short_key_and_empty_reading(tmp_path):
    return [len(frame) for frame in meter_frames(b"k" * 16, [b"", b"7"])]


def probe_repeated_reading(tmp_path):
    first, second = (meter_frames(b"k" * 32, [b"9", b"9"]) for _ in range(2))
    return [first == second, first[0] == first[1], first[0][:6] == first[1][:6]]
