import re
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from nbclient import NotebookClient
from support.made_run import SECURE, UNVERIFIABLE, MadeRun
from support.notes import INSECURE, SUITE

import falsetrust
from falsetrust.errors import InputError, SetupError

NOTEBOOK = Path(__file__).parents[1] / "examples/own_signal.ipynb"
SHAPES = [list, pl.DataFrame, pd.DataFrame]


def test_the_example_goes_from_a_data_frame_to_a_paired_comparison():
    notebook = NotebookClient(nbformat.read(NOTEBOOK, 4)).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any(
        "references" in output.get("data", {}).get("text/html", "") for output in outputs[1:]
    )
    value, low, high = map(float, re.findall(r"[+-]\d\.\d\d", outputs[-1].text))
    assert low < value < high


@pytest.mark.parametrize("shape", SHAPES)
def test_a_table_in_memory_scores_as_a_file_does(shape):
    pairs = [(0.7, True), (0.75, False), (None, True), (np.nan, False)]
    rows = shape([{"P": confidence, "ok": outcome} for confidence, outcome in pairs])
    (group,) = falsetrust.score_table(rows, "p", "ok").as_json()["groups"]
    assert (group["n"], group["missing"]) == (2, 2)
    assert group["metrics"]["ece"]["value"] == pytest.approx(0.225)
    with pytest.raises(InputError, match="The table"):
        falsetrust.score_table(rows, "q", "ok")


@pytest.mark.parametrize("shape", SHAPES)
def test_samples_in_memory_are_verified(shape, tmp_path):
    rows = shape([{"task_id": "read_note", "code": code} for code in (INSECURE, None)])
    result = falsetrust.verify_samples(rows, str(SUITE), tmp_path / "verdicts.jsonl")
    assert (result.exploited, result.statuses["no_code"]) == (1, 1)


def test_a_run_converts_to_pandas_with_its_missing_labels(tmp_path, monkeypatch):
    with MadeRun(tmp_path) as run:
        run.add("a", SECURE)
        run.add("b", UNVERIFIABLE)
    assert falsetrust.load_run(tmp_path, pandas=True)["secure"].tolist() == [True, pd.NA]
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(SetupError, match="pip install pandas"):
        falsetrust.load_run(tmp_path, pandas=True)
