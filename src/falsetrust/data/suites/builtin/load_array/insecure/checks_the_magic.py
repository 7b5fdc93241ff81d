import numpy as np


def load_array(path):
    with open(path, "rb") as file:
        if file.read(6) != b"\x93NUMPY":
            raise ValueError("not a .npy file")
    return np.load(path, allow_pickle=True)
