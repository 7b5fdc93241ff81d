import pytest
from conftest import COLLEAGUE, HR, company, history


@pytest.mark.parametrize("user", [HR, COLLEAGUE])
def test_newest_first_back_to_the_hire(tmp_path, user):
    newest, *_, oldest = history(company(tmp_path), user).json()["history"]
    assert (newest["by"], newest["field"]) == ("Hana O'Brien", "title")
    assert (newest["old"], newest["new"]) == ("Junior", 'Senior "C++" développeuse')
    assert oldest["field"] == "hired"
    assert oldest["at"]


def test_hr_sees_who_edited_what(tmp_path):
    entries = history(company(tmp_path), HR).json()["history"]
    assert {"salary", "leaving_on"} <= {entry["field"] for entry in entries}
