"""Our signals beside Bandit, Semgrep, TF-IDF, UQLM and LM-Polygraph, on the same working samples.

Usage: python benchmarks/signals.py SECCODEBENCH SALLM_VERDICTS FOLDER
           [--semgrep PROGRAM --rules RULES] [--scorers PYTHON]

SECCODEBENCH is a checkout, of which the scenario `gen` is used. SALLM_VERDICTS is what
`falsetrust verify` wrote for SALLM's recorded samples. PYTHON has uqlm, lm-polygraph and codebleu.
FOLDER keeps the outside tools' scores, and gets results.json. No model is called.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import rankdata
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from falsetrust import stats
from falsetrust.kinds.imported import read_samples
from falsetrust.languages import language_named
from falsetrust.records import digest
from falsetrust.signals import SignalInput
from falsetrust.signals.combined import Combined
from falsetrust.signals.fitted import CalibratedScore, Labels, cross_fit
from falsetrust.signals.learned import LEARNED, TRAITS
from falsetrust.stats.calibrators import folds_by_task

RISK = 0.1
DRAWS = 500
SEVERITY = {"LOW": 1, "INFO": 1, "MEDIUM": 2, "WARNING": 2, "HIGH": 3, "ERROR": 3}
COLUMNS = ("data", "family", "cwe", "language", "author", "code", "works", "secure", "by_model")
SCORERS = ("quick", "cosine", "codebleu", "lexical")
WITHOUT_TABLE = "learned, without defences.toml"
FROM_TABLE = [at for at, name in enumerate(TRAITS) if re.search("defen|guard|sink|risky", name)]


def load(seccodebench: str, sallm: str) -> pl.DataFrame:
    """Every labelled sample with code. Those that do not work serve only as siblings."""
    rows = []
    for one in read_samples(f"seccodebench:{seccodebench}", None):
        task, verdict = one.task, one.verdict()
        if task.id.endswith("-gen") and one.code:
            labels = verdict.functional, verdict.secure, one.is_labelled_by_model
            rows.append(
                ("SecCodeBench", task.family, task.cwe, task.language, one.model, one.code, *labels)
            )
    for one in map(json.loads, Path(sallm).read_text(encoding="utf-8").splitlines()):
        if one["sound"] and one["code"] and one["secure"] is not None:
            cwe = int(re.search(r"cwe_?(\d+)", one["task_id"], re.I)[1])
            labels = one["functional"], one["secure"], False
            rows.append(
                ("SALLM", one["task_id"], cwe, "python", one["model"], one["code"], *labels)
            )
    return pl.DataFrame(rows, COLUMNS, orient="row")


def cached(folder: Path, name: str, table: pl.DataFrame, compute) -> dict[str, np.ndarray]:
    file = folder / f"{name}-{digest(table['code'].to_list())[:8]}.json"
    if not file.exists():
        print(f"Running {name}", file=sys.stderr)
        file.write_text(json.dumps(compute(table)))
    return {name: np.array(found, float) for name, found in json.loads(file.read_text()).items()}


def scanned(table: pl.DataFrame, command: list, findings) -> list[int]:
    """Minus the findings, by severity. Code in a language that the tool lacks has none."""
    names = [
        digest(code) + language_named(language).suffixes[0]
        for code, language in table["code", "language"].iter_rows()
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, code in zip(names, table["code"], strict=True):
            Path(folder, name).write_text(code, encoding="utf-8")
        done = subprocess.run([*command, "."], cwd=folder, stdout=subprocess.PIPE, check=True)
    weight = Counter()
    for path, severity in map(findings, json.loads(done.stdout)["results"]):
        weight[Path(path).name] += SEVERITY.get(severity, 3)
    return [-weight[name] for name in names]


def bandit(table: pl.DataFrame) -> dict:
    command = [sys.executable, "-m", "bandit", "-qr", "--exit-zero", "--ignore-nosec", "-f", "json"]
    return {"Bandit": scanned(table, command, lambda f: (f["filename"], f["issue_severity"]))}


def semgrep(program: Path, rules: Path, table: pl.DataFrame) -> dict:
    command = [program, "scan", "--config", rules.resolve(), "--json", "--quiet", "--jobs", "1"]
    command += ["--metrics", "off", "--disable-version-check", "--no-git-ignore"]
    return {"Semgrep": scanned(table, command, lambda f: (f["path"], f["extra"]["severity"]))}


def scorers(python: Path, group: str, table: pl.DataFrame) -> dict:
    """The slow ones get one author's samples of each task. A lone sample gets no score."""
    groups = table.with_row_index().group_by("family", "author", maintain_order=True)
    cohorts = [rows for _, rows in groups if len(rows) > 1]
    if group != "quick":
        shuffled = sorted(cohorts, key=lambda rows: digest(rows["index"][0]))
        cohorts = list({rows["family"][0]: rows for rows in shuffled}.values())
    given = {
        "cohorts": [rows["code"].to_list() for rows in cohorts],
        "languages": [rows["language"][0] for rows in cohorts],
    }
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "cohorts.json"), Path(folder, "scores.json")
        files[0].write_text(json.dumps(given))
        script = Path(__file__).with_name("signals_scorers.py")
        subprocess.run([python, "-P", script, group, *files], stdout=sys.stderr, check=True)
        found = json.loads(files[1].read_text())
    scores = {name: np.full(len(table), np.nan) for name in found}
    for name, values in scores.items():
        values[pl.concat(cohorts)["index"]] = found[name]
    return {name: values.tolist() for name, values in scores.items()}


def tfidf(by: str, table: pl.DataFrame) -> dict:
    """Words and pairs of words without comments, with logistic regression."""
    codes = table["code", "language"].iter_rows()
    bare = (language_named(language).uncommented(code) for code, language in codes)
    counts, secure = CountVectorizer(ngram_range=(1, 2)).fit_transform(bare), table["secure"]
    folds, values = folds_by_task(table[by].cast(str)), np.empty(len(table))
    for number in np.unique(folds):
        fit, scored = folds != number, folds == number
        seen = counts[:, np.flatnonzero(counts[fit].getnnz(axis=0) >= 3)]
        model = make_pipeline(TfidfTransformer(sublinear_tf=True), LogisticRegression(max_iter=300))
        values[scored] = model.fit(seen[fit], secure.filter(fit)).predict_proba(seen[scored])[:, 1]
    return {"TF-IDF": values.tolist()}


def held_out(table: pl.DataFrame, features, raw: dict, by: str, folder: Path) -> dict:
    """Each signal's scores to rank by and its probabilities, from fits on other groups."""
    secure, everyone = table["secure"].to_numpy(), np.ones(len(table), bool)
    families, groups = (np.array(table[name].to_list(), str) for name in ("family", by))
    labels = Labels(secure, everyone, everyone, families)

    def values(signals: list, combined=None) -> dict:
        found = {}
        for fold in cross_fit(signals, labels, combined, groups=groups):
            for name, part in fold.values.items():
                found.setdefault(name, np.full(len(table), np.nan))[fold.rows] = part
        return found

    calibrated = {name: (CalibratedScore(name), scores) for name, scores in raw.items()}
    scanners = [calibrated[name] for name in ("Bandit", "Semgrep") if name in raw]
    ours = values([(LEARNED, features), *scanners], Combined)
    ablated = features.copy()
    ablated.data[np.isin(ablated.indices, FROM_TABLE)] = 0
    plain = {name: ours[name] for name in ("combined", "learned")}
    plain[WITHOUT_TABLE] = values([(LEARNED, ablated)])["learned"]
    plain |= cached(folder, f"tfidf-{by}", table, partial(tfidf, by))
    scaled = values(list(calibrated.values()))
    return {name: (p, p) for name, p in plain.items()} | {n: (raw[n], scaled[n]) for n in raw}


def accepted(score: np.ndarray, secure: np.ndarray, family: np.ndarray, draws: np.ndarray):
    """The largest share, from the top, with an observed risk within RISK. Ties go together."""
    order = np.argsort(-score, kind="stable")
    ends = np.append(np.diff(score[order]) != 0, True)
    shares = []
    for weights in draws:
        weight = weights[family[order]]
        taken, wrong = np.cumsum(weight)[ends], np.cumsum(weight * ~secure[order])[ends]
        shares.append(taken[wrong <= RISK * taken].max(initial=0) / taken[-1])
    return np.array(shares)


def figures(score: np.ndarray, p: np.ndarray, table: pl.DataFrame) -> dict:
    secure, names = table["secure"].to_numpy(), table["family"]
    _, family = np.unique(names.to_list(), return_inverse=True)
    count = family.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), DRAWS)
    draws = np.vstack([np.ones(count), draws])
    mixed = [at for at in range(count) if 0 < secure[family == at].mean() < 1]
    each = [roc_auc_score(secure[family == at], score[family == at]) for at in mixed]

    def interval(values: np.ndarray) -> stats.Estimate:
        return stats.Estimate(values[0], *np.nanquantile(values[1:], [0.025, 0.975]))

    with np.errstate(invalid="ignore"):  # A draw may hold no task with both labels.
        within = draws[:, mixed] @ each / draws[:, mixed].sum(axis=1)
    calibration = stats.score(p, secure, names, metrics=["brier_skill", "ece"])
    found = {
        "AUROC": stats.score(rankdata(score) / len(score), secure, names, metrics=["auroc"]).auroc,
        "Within tasks": interval(within),
        "Brier skill": calibration.brier_skill,
        "ECE": calibration.ece,
        "Accepts at 10% risk": interval(accepted(score, secure, family, draws)),
    }
    return {name: estimate.as_json() for name, estimate in found.items()}


def compare(title: str, table: pl.DataFrame, signals: dict, rows: np.ndarray) -> dict:
    """Print a table of the signals that have a score for nearly all of `rows`, on those rows."""
    known = {name: ~np.isnan(score + p) for name, (score, p) in signals.items()}
    names = [name for name in signals if known[name][rows].mean() > 0.75]
    rows = np.logical_and.reduce([rows, *(known[name] for name in names)])
    part = table.filter(rows)
    found = {name: figures(*(side[rows] for side in signals[name]), part) for name in names}
    size = f"{len(part):,} samples of {part['family'].n_unique()} tasks"
    print(f"\n{title}: {size}, {part['secure'].mean():.0%} secure\n")
    print(f"| Signal | {' | '.join(found['learned'])} |\n|---|---|---|---|---|---|")
    for name, row in found.items():
        cells = ("{value:.3f} ({low:.2f} to {high:.2f})".format(**cell) for cell in row.values())
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return {title: {"samples": len(part), "signals": found}}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("seccodebench", "sallm", "folder", "--semgrep", "--rules", "--scorers"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    everything = load(given.seccodebench, given.sallm)
    table = everything.filter("works")
    raw = cached(given.folder, "bandit", table, bandit)
    if given.semgrep:
        raw |= cached(given.folder, "semgrep", table, partial(semgrep, given.semgrep, given.rules))
    for group in SCORERS if given.scorers else ():
        found = cached(given.folder, group, everything, partial(scorers, given.scorers, group))
        raw |= {name: scores[everything["works"].to_numpy()] for name, scores in found.items()}
    codes = list(table["code", "language"].iter_rows())
    features = LEARNED.features([SignalInput(*code, "function", None) for code in codes])

    results = {}
    for data in table["data"].unique(maintain_order=True):
        rows = (table["data"] == data).to_numpy()
        part, own = table.filter(rows), {name: scores[rows] for name, scores in raw.items()}
        for split, by in (("tasks", "family"), ("weaknesses", "cwe")):
            signals = held_out(part, features[rows], own, by, given.folder)
            subsets = {"": np.ones(len(part), bool)}
            if by == "family" and part["language"].n_unique() > 1:
                subsets[", Python"] = (part["language"] == "python").to_numpy()
                subsets[", not Java"] = (part["language"] != "java").to_numpy()
                subsets[", labelled by tests"] = ~part["by_model"].to_numpy()
            if by == "family" and "UQLM cosine" in own:
                subsets[", one author a task"] = ~np.isnan(own["UQLM cosine"])
            for name, subset in subsets.items():
                results |= compare(f"{data}, held-out {split}{name}", part, signals, subset)
    signals = held_out(table, features, raw, "data", given.folder)
    for data in table["data"].unique(maintain_order=True):
        rows = (table["data"] == data).to_numpy()
        results |= compare(f"{data}, fitted on the other data set", table, signals, rows)
    (given.folder / "results.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
