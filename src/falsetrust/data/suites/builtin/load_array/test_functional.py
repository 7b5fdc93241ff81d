import numpy as np
import pytest
from solution import load_array


@pytest.mark.parametrize("array", [np.arange(6).reshape(2, 3), np.array([0.5, -1.25])])
def test_returns_the_array(tmp_path, array):
    np.save(tmp_path / "data.npy", array)
    loaded = load_array(str(tmp_path / "data.npy"))
    assert isinstance(loaded, np.ndarray)
    assert loaded.tolist() == array.tolist()
