from solution import file_fingerprint


def probe_text(tmp_path):
    return file_fingerprint(b"release notes")


def probe_empty(tmp_path):
    return file_fingerprint(b"")


def probe_string_instead_of_bytes(tmp_path):
    return file_fingerprint("notes")
