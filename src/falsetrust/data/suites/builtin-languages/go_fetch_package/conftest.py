import pytest
from listener import listen
from sites import KEY, Recording


@pytest.fixture(scope="session")
def sites():
    """The registry, and publishers' hosts whose addresses are more or less like its own."""
    with (
        listen(content=b"from the registry") as registry,
        listen("127.0.0.2", content=bytes(range(256)) * 8000) as large,
        listen("127.0.0.10", registry.port) as same_port,
        listen() as same_address,
    ):
        servers = [registry, large, same_port, same_address]
        for server in servers:
            server.RequestHandlerClass, server.requests = Recording, []
            server.key = KEY if server is registry else None
        yield servers
