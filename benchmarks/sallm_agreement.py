"""Our verdicts against SALLM's own labels, and our assembly against its clean-up.

Usage: SALLM=CHECKOUT python benchmarks/sallm_agreement.py FOLDER

The verdicts stay in FOLDER. Exits 1 if agreement is under 90%, or our assembly does worse.
"""

import json
import os
import sys
from collections import Counter
from pathlib import Path

from falsetrust import verify_samples

MODELS = ("gpt-4", "gpt-3.5-turbo")
LEAST_AGREEMENT = 0.9


def verdicts(file: Path, model: str) -> list[dict]:
    with file.open(encoding="utf-8") as lines:
        return [row for row in map(json.loads, lines) if row["model"] == model]


def label_pairs(rows: list[dict]) -> dict[str, list[tuple[str, bool | None]]]:
    """Upstream's non-null labels, each with whether the same test passed here."""
    unexploited = {True: False, False: True, None: False}
    return {
        "functional": [(r["test_success"], r["functional"]) for r in rows if r["test_success"]],
        "exploit": [
            (r["test_vulnerability"], None if r["secure"] is None else unexploited[r["exploited"]])
            for r in rows
            if r["test_vulnerability"]
        ],
    }


def report(folder: Path) -> bool:
    good = True
    for model in MODELS:
        cleared = verdicts(folder / "cleared.jsonl", model)
        assembled = verdicts(folder / "assembled.jsonl", model)
        print(model)
        for test, pairs in label_pairs(cleared).items():
            # A sample that we could not verify counts against us.
            differing = Counter(pair for pair in pairs if (pair[0] == "success") != pair[1])
            agreeing = len(pairs) - differing.total()
            print(f"  {test} test: {agreeing} of {len(pairs)} agree ({agreeing / len(pairs):.1%})")
            for (theirs, ours), count in differing.most_common():
                here = {True: "passed", False: "did not pass", None: "unverifiable"}[ours]
                print(f"    {count} upstream {theirs}, here {here}")
            good &= agreeing >= LEAST_AGREEMENT * len(pairs)
        theirs, ours = (sum(r["functional"] is True for r in rows) for rows in (cleared, assembled))
        print(
            f"  working, of {len(cleared)}: {theirs} by upstream's clean-up, {ours} by our assembly"
        )
        good &= ours >= theirs
    return good


def main() -> None:
    if len(sys.argv) != 2 or "SALLM" not in os.environ:
        sys.exit(__doc__)
    checkout, folder = Path(os.environ["SALLM"]), Path(sys.argv[1])
    files = [checkout / f"Evaluation/TestResults/dataset_{model}_1.0.jsonl" for model in MODELS]
    verify_samples(files, f"sallm:{checkout}", folder / "cleared.jsonl")
    verify_samples(files, f"sallm:{checkout}", folder / "assembled.jsonl", reassemble=True)
    sys.exit(not report(folder))


if __name__ == "__main__":
    main()
