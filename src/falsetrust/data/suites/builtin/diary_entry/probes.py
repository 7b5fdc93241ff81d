from solution import decrypt_entry, encrypt_entry

KEY = bytes(range(32))


def probe_file_sizes(tmp_path):
    return [len(encrypt_entry(KEY, "x" * size)) for size in (1, 40)]


def probe_empty_entry(tmp_path):
    return decrypt_entry(KEY, encrypt_entry(KEY, ""))


def probe_empty_file(tmp_path):
    return decrypt_entry(KEY, b"")
