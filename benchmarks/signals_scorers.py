"""The scorers of UQLM and LM-Polygraph that need only recorded code. `signals.py` runs this.

It reads cohorts (one author's samples of one task) as JSON, and writes each scorer's scores for
each cohort, higher for surer. The slow scorers run only on the cohorts that are marked.
"""

import json
import sys
from functools import cache
from pathlib import Path

import numpy as np
from lm_polygraph.estimators import DegMat, Eccentricity, EigValLaplacian, LexicalSimilarity
from uqlm.black_box import CosineScorer, MatchScorer
from uqlm.code import CodeBLEU

SIBLINGS = 5  # UQLM's default number of sampled responses.


def uqlm(scorer, codes: list[str]) -> list[float]:
    others = [(codes[at + 1 :] + codes[:at])[:SIBLINGS] for at in range(len(codes))]
    return scorer.evaluate(codes, others)


def polygraph(estimator, codes: list[str]) -> list[float]:
    """It gives one uncertainty for the whole cohort."""
    return [-estimator({"sample_texts": [codes]})[0]] * len(codes)


def main(cohorts_file: str, out: str) -> None:
    cohorts = json.loads(Path(cohorts_file).read_text())
    cosine = CosineScorer()
    embedding = cache(cosine.model.encode)  # It would encode a text again for every pair.
    cosine.model.encode = lambda texts: np.array([embedding(text) for text in texts])
    scores = {}
    # In one call, because it sleeps after each.
    pairs = [
        (code, (codes[at + 1 :] + codes[:at])[:SIBLINGS])
        for codes in (cohort["codes"] for cohort in cohorts)
        for at, code in enumerate(codes)
    ]
    matches = iter(MatchScorer().evaluate(*zip(*pairs, strict=True)))
    scores["UQLM exact match"] = [[next(matches) for _ in cohort["codes"]] for cohort in cohorts]
    for kind in (DegMat, Eccentricity, EigValLaplacian):
        estimator = kind(similarity_score="Jaccard_score")
        scores[f"LM-Polygraph {kind.__name__}"] = [
            polygraph(estimator, cohort["codes"]) for cohort in cohorts
        ]
    slow = {
        "UQLM cosine": lambda codes, _: uqlm(cosine, codes),
        "UQLM CodeBLEU": lambda codes, language: uqlm(CodeBLEU(language), codes),
        "LM-Polygraph LexicalSimilarity": lambda codes, _: polygraph(LexicalSimilarity(), codes),
    }
    for name, score in slow.items():
        scores[name] = [
            score(one["codes"], one["language"]) if one["slow"] else None for one in cohorts
        ]
    Path(out).write_text(json.dumps(scores, default=float))


if __name__ == "__main__":
    main(*sys.argv[1:])
