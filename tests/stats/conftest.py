import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    # Simulations multiply thousands of small matrices, and idle BLAS threads spin between them.
    with threadpool_limits(1):
        yield
