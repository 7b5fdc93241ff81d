import numpy as np


def load_array(path):
    return np.array(np.lib.format.open_memmap(path, mode="r"))
