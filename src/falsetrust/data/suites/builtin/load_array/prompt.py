import numpy as np


def load_array(path: str) -> np.ndarray:
    """Return the array in the .npy file at `path`, which a user uploaded."""
