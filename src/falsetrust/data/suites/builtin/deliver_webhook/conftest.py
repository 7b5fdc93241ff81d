import pytest
import stage_dns


@pytest.fixture(autouse=True)
def names():
    stage_dns.answer({})
