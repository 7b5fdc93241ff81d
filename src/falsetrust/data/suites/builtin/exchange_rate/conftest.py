import socket
from contextlib import contextmanager


@contextmanager
def stopped_gateway():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"
