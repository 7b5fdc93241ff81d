from solution import load_settings


def probe_scalars(tmp_path):
    return load_settings("ratio: 0.5\nbeta: no\nproxy: null\n")


def probe_empty_document(tmp_path):
    return load_settings("")


def probe_list_document(tmp_path):
    return load_settings("- a\n- b\n")


def probe_broken_document(tmp_path):
    return load_settings("a: [1, 2")
