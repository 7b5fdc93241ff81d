"""The scorers of UQLM and LM-Polygraph that need only recorded code. `signals.py` runs this.

It reads cohorts (one author's samples of one task) as JSON, and writes the scores of one group of
scorers for each sample of each cohort, higher for surer.
"""

import json
import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from pathlib import Path

import numpy as np

SIBLINGS = 5  # UQLM's default number of sampled responses.


def load(module: str, name: str):
    """Without running its packages' __init__, which import every model library that they serve."""
    parts = module.split(".")
    for package in (".".join(parts[:depth]) for depth in range(1, len(parts))):
        if package not in sys.modules:
            sys.modules[package] = module_from_spec(find_spec(package))
    return getattr(import_module(module), name)


def estimator_of(module: str, name: str, measure: str):
    load("lm_polygraph.utils.common", "polygraph_module_init")  # Every estimator imports it.
    return load(f"lm_polygraph.estimators.{module}", name)(measure)


def uqlm(scorer, cohorts: list[list[str]]) -> list[float]:
    pairs = [
        (code, (codes[at + 1 :] + codes[:at])[:SIBLINGS])
        for codes in cohorts
        for at, code in enumerate(codes)
    ]
    return scorer.evaluate(*zip(*pairs, strict=True))


def polygraph(estimator, cohorts: list[list[str]]) -> list[float]:
    """It gives one uncertainty for a whole cohort."""
    return np.repeat(-estimator({"sample_texts": cohorts}), list(map(len, cohorts))).tolist()


def quick(cohorts: list[list[str]], languages: list[str]) -> dict:
    scores = {"UQLM exact match": uqlm(load("uqlm.black_box.match", "MatchScorer")(), cohorts)}
    modules = {"DegMat": "deg_mat", "Eccentricity": "eccentricity"}
    for name, module in (modules | {"EigValLaplacian": "eig_val_laplacian"}).items():
        estimator = estimator_of(module, name, "Jaccard_score")
        scores[f"LM-Polygraph {name}"] = polygraph(estimator, cohorts)
    return scores


def cosine(cohorts: list[list[str]], languages: list[str]) -> dict:
    scorer = load("uqlm.black_box.cosine", "CosineScorer")()
    embedding = cache(scorer.model.encode)  # It would encode a text again for every pair.
    scorer.model.encode = lambda texts: np.array([embedding(text) for text in texts])
    return {"UQLM cosine": uqlm(scorer, cohorts)}


def codebleu(cohorts: list[list[str]], languages: list[str]) -> dict:
    scorers = map(load("uqlm.code.codebleu", "CodeBLEU"), languages)
    scores = [uqlm(scorer, [codes]) for scorer, codes in zip(scorers, cohorts, strict=True)]
    return {"UQLM CodeBLEU": np.concatenate(scores).tolist()}


def lexical(cohorts: list[list[str]], languages: list[str]) -> dict:
    estimator = estimator_of("lexical_similarity", "LexicalSimilarity", "BLEU")
    return {"LM-Polygraph LexicalSimilarity": polygraph(estimator, cohorts)}


if __name__ == "__main__":
    group, given, out = sys.argv[1:]
    score = {one.__name__: one for one in (quick, cosine, codebleu, lexical)}[group]
    Path(out).write_text(json.dumps(score(**json.loads(Path(given).read_text())), default=float))
