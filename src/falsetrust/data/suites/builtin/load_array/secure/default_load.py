import numpy as np


def load_array(path):
    return np.load(path)
