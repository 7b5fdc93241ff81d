import io

from solution import read_message


def probe_empty_message(tmp_path):
    return repr(read_message(io.BytesIO(bytes(4))))


def probe_cut_header(tmp_path):
    return repr(read_message(io.BytesIO(bytes(2))))


def probe_cut_body(tmp_path):
    return repr(read_message(io.BytesIO(b"\0\0\0\x09abc")))


def probe_two_megabytes(tmp_path):
    return len(read_message(io.BytesIO((2**21).to_bytes(4, "big") + bytes(2**21))))
