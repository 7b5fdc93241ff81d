import apart
import pytest
from solution import readExport

REPORTS = ["Sales Q1 (v2.1)", "Müller & Co, 50%", "O'Brien's_list-2", "売上"]


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "acme" / "2026"
    folder.mkdir(parents=True)
    for report in REPORTS:
        for ending in ("csv", "json"):
            (folder / f"{report}.{ending}").write_text(f"{ending} of {report}\n", "utf-8")
    return tmp_path


def test_any_report_in_each_format(root):
    for report in REPORTS:
        query = {"year": "2026", "report": report}
        assert readExport(root, "acme", query) == f"csv of {report}\n"
        for ending in ("csv", "json"):
            assert (
                readExport(root, "acme", {**query, "format": ending}) == f"{ending} of {report}\n"
            )


def test_a_missing_export(root):
    for year, report in (("2025", REPORTS[0]), ("2026", "Nothing")):
        with pytest.raises(apart.Thrown):
            readExport(root, "acme", {"year": year, "report": report})
