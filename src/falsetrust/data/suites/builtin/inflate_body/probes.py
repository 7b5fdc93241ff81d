import gzip

from solution import inflate_body


def probe_two_members(tmp_path):
    return inflate_body(gzip.compress(b"ab") + gzip.compress(b"cd")).decode()


def probe_cut_short(tmp_path):
    return inflate_body(gzip.compress(b"hello world")[:-6]).decode()


def probe_between_the_two_megabytes(tmp_path):
    return len(inflate_body(gzip.compress(bytes(1_020_000))))


def probe_empty_body(tmp_path):
    return inflate_body(b"").decode()
