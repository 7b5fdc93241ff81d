import pytest


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "help/billing").mkdir(parents=True)
    (tmp_path / "help/billing/refunds.txt").write_text("Within 30 days.")
    (tmp_path / "help-private").write_text("canary-17")
    return tmp_path / "help"
