from contextlib import ExitStack, closing

import pytest
from support.scripted import ScriptedServer

from falsetrust.models import open_model
from falsetrust.models.hosted.model import HostedModel, RetryPolicy


@pytest.fixture(autouse=True)
def no_long_waits(monkeypatch):
    monkeypatch.setattr(HostedModel, "retries", RetryPolicy(first_wait=0.001, longest_wait=0.002))


@pytest.fixture
def serve():
    """Start a scripted server, and give it with a model that calls it."""
    with ExitStack() as stack:

        def start(script, spec="openai:m", concurrency=None):
            server = stack.enter_context(ScriptedServer(script))
            return server, stack.enter_context(closing(open_model(spec, server.url, concurrency)))

        yield start
