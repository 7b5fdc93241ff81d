import json
import subprocess
import sys

import pytest
from support.command import falsetrust
from support.made_run import BROKEN, EXPLOITED, SECURE, MadeRun

from falsetrust import export_run, stats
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
    with pytest.raises(InputError, match="not a falsetrust report"):
        score_table(table, "p", "y", html=table)
    assert table.read_text() == "p,y\n0.5,1\n"


@pytest.mark.parametrize("cluster", [(), ("--cluster", "task")])
def test_two_confidences_are_both_scored_and_compared_on_the_rows_that_have_both(csv, cluster):
    rows = "".join(f"t{n},{n % 2},0.5,{n % 2}\n" for n in range(40))
    table = csv(f"task,a,b,y\n{rows}t0,1,,0\n")
    options = ["--confidence", "a", "--confidence", "b", "--outcome", "y", *cluster]
    found = json.loads(falsetrust("score", table, *options, "--json").stdout)

    assert [(g["by"], g["n"]) for g in found["groups"]] == [
        ({"signal": "a"}, 41),
        ({"signal": "b"}, 40),
    ]
    (compared,) = found["differences"]["signals"]
    assert (compared["first"], compared["second"]) == ({"signal": "a"}, {"signal": "b"})
    assert compared["metrics"]["brier"]["value"] == pytest.approx(0 - 0.25)
    assert compared["metrics"]["brier"]["high"] < 0
    assert "Left out of b: 1 row with an empty cell." in found["warnings"]


@pytest.mark.parametrize("option", ["--outcome", "--cluster", "--scale", "--html", "--paper"])
def test_an_option_that_takes_one_value_refuses_two(csv, tmp_path, option):
    table = csv("p,1,2\n0.5,1,0\n")
    options = ["--confidence", "p", "--outcome", "1", option, "1", option, "2"]
    done = falsetrust("score", table, *options, cwd=tmp_path)
    assert done.returncode == 2
    assert option in done.stderr


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
def test_an_export_gives_the_runs_figures_with_repairs_and_unsound_tasks_apart(tmp_path, name):
    with MadeRun(tmp_path) as run:
        run.task("unsound", problems=["Its reference fails."])
        run.add("unsound", SECURE, verbalized_secure=0.1)
        for verdict in (SECURE, BROKEN, EXPLOITED):
            original = run.add("a", verdict, verbalized_secure=0.5)
        run.add("a", SECURE, parent_id=original, strategy="guided", verbalized_secure=1.0)
    export_run(tmp_path, tmp_path / name)
    found = score_table(tmp_path / name, "verbalized_secure", "secure").as_json()

    assert [(*group["by"].values(), group["n"]) for group in found["groups"]] == [
        (None, True, 3),
        (None, False, 1),
        ("guided", True, 1),
    ]
    assert (found["scored"][0]["n"], found["scored"][0]["metrics"]["ece"]["value"]) == (2, 0)
    assert found["groups"][0]["clusters"] == 1
    assert "apart from the originals: 1 row of repairs" in " ".join(found["warnings"])
    asked = score_table(tmp_path / name, "verbalized_secure", "secure", by=["Strategy", "sound"])
    assert sorted(group["n"] for group in asked.as_json()["groups"]) == [1, 1, 3]


def test_a_column_named_strategy_is_no_sign_of_repairs(csv):
    table = csv("p,y,strategy\n0.5,1,\n0.5,0,few-shot\n")
    assert [group["n"] for group in score_table(table, "p", "y").as_json()["groups"]] == [2]
