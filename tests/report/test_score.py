import json
import subprocess
import sys

import pytest

from falsetrust import stats
from falsetrust.errors import InputError
from falsetrust.report import score_table


@pytest.fixture
def csv(tmp_path):
    def write(text):
        (tmp_path / "table.csv").write_text(text)
        return tmp_path / "table.csv"

    return write


def test_the_command_prints_one_document_of_groups(csv, tmp_path):
    table = csv("Results\nP;Y;Task;Model\n0,7;yes;a;m\n75%;no;b;m\n;no;b;m\n;yes;a;empty\n")
    options = ["--confidence", "p", "--outcome", "y", "--cluster", "task", "--by", "model"]
    page = tmp_path / "page.html"
    command = [sys.executable, "-m", "falsetrust", "score", table, *options, "--html", page]
    empty, scored = json.loads(subprocess.check_output([*command, "--json"]))["groups"]

    assert scored["by"] == {"model": "m"}
    assert (scored["n"], scored["clusters"], scored["missing"]) == (2, 2, 1)
    assert scored["metrics"]["ece"] == {"value": pytest.approx(0.225), "low": None, "high": None}
    assert (empty["n"], empty["missing"]) == (0, 1)
    assert empty["metrics"] == {
        m: {"value": None, "low": None, "high": None} for m in stats.METRICS
    }
    assert "Left out: 2 rows with an empty cell." in page.read_text()


def test_without_tasks_it_matches_the_library_and_warns(csv):
    p, y = [number / 30 for number in range(30)], [number % 3 > 0 for number in range(30)]
    table = csv("p,y\n" + "".join(f"{a},{b}\n" for a, b in zip(p, y, strict=True)))
    found = score_table(table, "p", "y").as_json()

    (group,) = found["groups"]
    assert group["by"] == {}
    assert group["metrics"] == stats.score(p, y).as_json()["metrics"]
    assert found["answer"] == ["Confidence was at least 80% in 6 rows; 2 of them were not true."]
    assert "--cluster" in found["warnings"][0]


@pytest.mark.parametrize("text", ["p,y\n", "p,y\n0.5,\n,1\n"])
def test_no_usable_row_is_an_error(csv, text):
    with pytest.raises(InputError, match="no usable rows"):
        score_table(csv(text), "p", "y")


def test_too_many_groups_are_refused(csv):
    table = csv("p,y,id\n" + "".join(f"0.5,1,{number}\n" for number in range(1001)))
    with pytest.raises(InputError, match="1,001 groups"):
        score_table(table, "p", "y", by=["id"])


def test_the_page_never_replaces_the_table(csv):
    table = csv("p,y\n0.5,1\n")
    with pytest.raises(InputError, match="not an HTML file"):
        score_table(table, "p", "y", html=table)
    assert table.read_text() == "p,y\n0.5,1\n"
