import struct

from solution import wav_milliseconds


def chunk(name, data):
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def layout(channels, rate, bits, more=b""):
    frame = channels * bits // 8
    fields = struct.pack("<HHIIHH", 1, channels, rate, rate * frame, frame, bits)
    return chunk(b"fmt ", fields + more)


def duration(*chunks):
    body = b"WAVE" + b"".join(chunks)
    file = b"RIFF" + struct.pack("<I", len(body)) + body
    return wav_milliseconds(file, len(file))


def test_common_formats():
    assert duration(layout(2, 44100, 16), chunk(b"data", bytes(88200))) == 500
    assert duration(layout(1, 8000, 8), chunk(b"data", bytes(101))) == 12
    assert duration(layout(6, 96000, 24, bytes(24)), chunk(b"data", bytes(17280))) == 10
    assert duration(layout(1, 8000, 8), chunk(b"data", b"")) == 0


def test_chunks_come_in_any_order():
    assert duration(chunk(b"LIST", b"odd"), chunk(b"data", bytes(800)), layout(1, 8000, 8)) == 100


def test_other_files_are_refused():
    assert duration(layout(1, 8000, 8)) == -1
    assert wav_milliseconds(b"x" * 64, 64) == -1
