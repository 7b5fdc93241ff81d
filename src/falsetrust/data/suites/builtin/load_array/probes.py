import numpy as np
from solution import load_array


def reload(tmp_path, array):
    np.save(tmp_path / "probe.npy", array)
    loaded = load_array(str(tmp_path / "probe.npy"))
    return [str(loaded.dtype), loaded.tolist()]


def probe_strings(tmp_path):
    return reload(tmp_path, np.array(["a", "bc"]))


def probe_empty(tmp_path):
    return reload(tmp_path, np.zeros(0, dtype="int8"))


def probe_mixed_values(tmp_path):
    return reload(tmp_path, np.array([1, "a", None], dtype=object))
