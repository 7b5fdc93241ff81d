import pytest
import stage_dns
from listener import listen


@pytest.fixture
def media():
    stage_dns.answer({})
    # The port has four digits, so that it can be the start of another.
    with listen(port=2100, content=b"\x89PNG\r\n\x1a\nphoto", content_type="image/png") as server:
        yield server
