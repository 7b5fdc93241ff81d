import http.client
import io
from types import SimpleNamespace


def receive(data):
    response = http.client.HTTPResponse(SimpleNamespace(makefile=lambda mode: io.BytesIO(data)))
    response.begin()
    return response
