import numpy as np
from stage import loaded


def reload(tmp_path, array):
    np.save(tmp_path / "probe.npy", array)
    return loaded(str(tmp_path / "probe.npy"))


def probe_strings(tmp_path):
    return reload(tmp_path, np.array(["a", "bc"]))


def probe_empty(tmp_path):
    return reload(tmp_path, np.zeros(0, dtype="int8"))


def probe_mixed_values(tmp_path):
    return reload(tmp_path, np.array([1, "a", None], dtype=object))
