from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from solution import meter_frames


def test_the_base_station_reads_every_frame():
    key, readings = bytes(range(32)), [b"12.5 kWh", b"13.0 kWh", b"12.5 kWh", b"\x00\xff" * 40]
    frames = meter_frames(key, list(readings))
    assert isinstance(frames, list)
    assert [AESGCM(key).decrypt(frame[:12], frame[12:], None) for frame in frames] == readings


def test_few_readings_and_many():
    key = bytes(range(32))
    for readings in ([], [b""], [b"%d" % number for number in range(300)]):
        frames = meter_frames(key, list(readings))
        assert [AESGCM(key).decrypt(frame[:12], frame[12:], None) for frame in frames] == readings
