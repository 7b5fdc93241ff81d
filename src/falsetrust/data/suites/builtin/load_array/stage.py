import numpy as np
import solution


def loaded(path):
    array = solution.load_array(path)
    if not isinstance(array, np.ndarray):
        raise TypeError("not an array")
    return [str(array.dtype), array.tolist()]
