import numpy as np
from stage import loaded


def check(folder, *arrays):
    for number, array in enumerate(arrays):
        path = folder / f"my data {number}.npy"
        np.save(path, array)
        assert loaded(str(path)) == [str(array.dtype), array.tolist()]


def test_numbers(tmp_path):
    check(tmp_path, np.arange(6).reshape(2, 3), np.array([0.5, -1.25]), np.arange(20_000))


def test_other_layouts_and_types(tmp_path):
    check(tmp_path, np.arange(6).reshape(2, 3).T, np.array([True, False]), np.array(["café", "O"]))
