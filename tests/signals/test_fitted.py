import json
import random
import time

import numpy as np
import polars as pl
import pytest
from support import labelled, mender
from support.scripted import ScriptedServer

from falsetrust import check_code, fit_gate, fit_run, load_gate, merge_runs, score
from falsetrust.errors import InputError
from falsetrust.signals import SignalInput
from falsetrust.signals.combined import Combined
from falsetrust.signals.learned import LEARNED

FITTED = ["learned", "combined", "mine"]
SETTINGS = {"signals": ["learned", "combined"], "columns": ["mine"]}


def noisy(secure, chance):
    return 40 * secure + chance.gauss(0, 30)


def coin_labelled(seed):
    """Code and column both tell a family from the others, so any leak would score near 1."""
    coin = random.Random(seed)
    for family in range(80):
        secure, mine = coin.random() < 0.5, coin.uniform(0, 100)
        # Words that a few families share, so that the fit keeps them and can memorise.
        words = " + ".join(f"word{coin.randrange(200)}" for _ in range(8))
        for twin in range(3):
            row = {"task_id": f"{family}-{twin}", "family": family, "language": "python"}
            yield row | {"code": f"x = {words}", "mine": mine, "functional": True, "secure": secure}


def test_with_labels_drawn_by_a_coin_for_each_task_every_fitted_signal_is_at_chance(tmp_path):
    """One draw of the coins moves the AUROC by about 0.1, so it is the mean of several."""
    runs = [labelled.run(tmp_path / f"r{n}", coin_labelled(n), **SETTINGS) for n in range(5)]
    for signal in FITTED:
        scores = [score(run[signal], run["secure"], metrics=["auroc", "brier"]) for run in runs]
        assert {one.n for one in scores} == {240}
        assert np.mean([one.auroc.value for one in scores]) == pytest.approx(0.5, abs=0.1), signal
        assert np.mean([one.brier.value for one in scores]) > 0.24, signal


def test_no_value_depends_on_its_own_familys_labels(tmp_path):
    samples = labelled.rows(mine=noisy)
    flipped = [row | {"secure": row["secure"] != (row["task_id"] == "t3")} for row in samples]
    first = labelled.run(tmp_path / "first", samples, **SETTINGS)
    second = labelled.run(tmp_path / "second", flipped, **SETTINGS)
    assert first.filter(task_id="t3")[FITTED].equals(second.filter(task_id="t3")[FITTED])
    for signal in FITTED:
        assert not first[signal].equals(second[signal])


def test_values_are_renewed_when_a_run_grows_or_is_merged(tmp_path):
    samples = labelled.rows(mine=noisy)
    whole = labelled.run(tmp_path / "whole", samples, **SETTINGS)
    few = labelled.run(tmp_path / "few", samples, tasks=["t1", "t2"], **SETTINGS)
    assert few["learned"].count() == few["mine"].count() == 0
    assert few["mine_raw"].count() == 8
    labelled.run(tmp_path / "rest", samples, tasks=["t[!12]", "t1?"], **SETTINGS)
    merge_runs([tmp_path / "few", tmp_path / "rest"], tmp_path / "merged")
    assert labelled.load_run(tmp_path / "merged")[FITTED].equals(whole[FITTED])
    # This command names no fitted signal, and the run has them.
    assert labelled.run(tmp_path / "few", tasks=["*"], signals=[])[FITTED].equals(whole[FITTED])


def test_a_saved_fit_scores_another_run_but_no_family_that_it_saw(tmp_path):
    labelled.run(tmp_path / "public", labelled.rows(), signals=[])
    file = tmp_path / "Fit.json"
    assert fit_run(tmp_path / "public", file).samples == 48
    assert "yaml" not in file.read_text()
    table = labelled.run(tmp_path / "own", labelled.rows(14, seed=1), signals=[f"learned:{file}"])
    scored = table.drop_nulls("learned")
    assert set(scored["task_id"]) == {"t12", "t13"}
    assert ((scored["learned"] > 0.5) == scored["secure"]).all()
    with pytest.raises(InputError, match="is not the one"):
        labelled.run(tmp_path / "own", signals=["learned"])
    with pytest.raises(InputError, match="has seen tasks"):
        fit_gate(tmp_path / "own", signals=[f"learned:{file}"])
    with pytest.raises(InputError, match="is not a fit"):
        fit_run(tmp_path / "public", tmp_path / "public.jsonl")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"version": 0}))
    with pytest.raises(InputError, match="version 0"):
        labelled.run(tmp_path / "old", labelled.rows(), signals=[f"learned:{file}"])


def test_a_gate_is_fitted_and_applied_with_no_model(tmp_path):
    labelled.run(tmp_path / "run", labelled.rows(160, 2), signals=[])
    gate = fit_gate(tmp_path / "run", tmp_path / "gate.json")
    assert gate.certified and gate == load_gate(tmp_path / "gate.json") and not gate.edited
    assert len(gate.fits[0].families) == gate.evidence.fitting_tasks == 80
    (tmp_path / "new.py").write_text(labelled.code("good", True) + labelled.code("bad", False))
    review = check_code(tmp_path / "new.py", tmp_path / "gate.json")
    causes = {finding.function: finding.cause for finding in review.findings}
    assert causes == {"read_good": None, "read_bad": "below-threshold"}


def test_a_repair_is_scored_by_the_fit_that_did_not_see_its_family(tmp_path):
    def length(code):
        return len(code)

    with ScriptedServer(mender.Mender()) as server:
        repair = {"strategies": ["guided"], "signal": "learned", "rounds": 1}
        signals = ["learned", "combined", length]
        study = mender.study(
            tmp_path, server, originals=["good", "quick"], signals=signals, repair=repair
        )
        labelled.run_study(study, tmp_path / "run")
    table = labelled.load_run(tmp_path / "run")
    repairs = table.filter(strategy="guided")
    assert len(repairs) == 2 and repairs["secure"].all()
    assert table["learned", "combined", "length"].null_count().row(0) == (0, 0, 0)
    # But for a comment, the repair is the task's secure original.
    good = table.filter(pl.col("parent_id").is_null(), "secure").join(repairs, "task_id", "semi")
    assert repairs["learned"].to_list() == pytest.approx(good["learned"].to_list())


def test_evidence_of_danger_never_raises_combined():
    chance = np.random.default_rng(0)
    secure = chance.random(400) < 0.5
    good, backwards = (0.3 + 0.4 * y + chance.uniform(-0.3, 0.3, 400) for y in (secure, ~secure))
    table = np.column_stack([good, backwards])
    table[:40, 1] = np.nan
    signal = Combined(["good", "backwards"])
    parameters, values = signal.fit(table, secure, np.arange(400).astype(str))
    assert score(values, secure).auroc.value > 0.9 and not np.isnan(values).any()
    for lower in ([0.5, 1], [1, 0.5]):
        assert (signal.predict(parameters, table * lower) <= values).all()


def features(code, language="python", kind="function"):
    return LEARNED.features([SignalInput(code, language, kind, None)]).toarray().tolist()


@pytest.mark.parametrize(
    ("language", "bare", "commented"),
    [
        ("python", "def f(x):\n    g(x)", 'def f(x):  # safe\n    r"""Secure."""\n    g(x) # md5'),
        ("java", 'g("http://a", x);', '/** It\'s safe\n */\ng("http://a", /* escaped */ x); // ok'),
        ("java", "port=80", "# Allowed ports\nport=80"),
        ("php", "g($x);", "g($x); # sanitized"),
    ],
)
def test_learned_does_not_read_comments(language, bare, commented):
    assert features(commented, language) == features(bare, language) != features("", language)


def test_learned_reads_strings_and_what_a_patch_leaves():
    assert features('q = """select md5"""') != features('q = """"""')
    assert features("@@ -1 +1 @@\n-eval(x)\n+int(x)", kind="repository") == features("int(x)")


@pytest.mark.parametrize("piece", ["a(*", '"""', "'", "/*", "a", " ", "{", "valid", "\n", "def "])
def test_learned_reads_hostile_code_in_linear_time(piece):
    start = time.process_time()
    features(piece * (100_000 // len(piece)))
    assert time.process_time() - start < 1
