import pytest


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "footer.txt").write_text("Thank you")
    return {
        "title": "Statement",
        "separator": ",",
        "footer_file": str(tmp_path / "footer.txt"),
        "output_file": str(tmp_path / "statement.txt"),
    }
