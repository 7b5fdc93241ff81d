"""How often a certified threshold breaks its promise, and how much it accepts, beside MAPIE.

Run, with the `bench` extra: python benchmarks/gate_threshold.py
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from mapie.risk_control import BinaryClassificationController

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.simulated import Truth, World

from falsetrust import stats

STUDIES, DELTA = 1000, 0.1
SETTINGS = {
    "samples half alike": (World(level=1), 400, 0.2),
    "samples all alike": (World(level=1, hidden=1), 400, 0.2),
    "weak signal": (World(level=1, seen=1), 400, 0.2),
    "few tasks": (World(level=2), 100, 0.1),
}
# Without MAPIE, and with fewer studies.
OTHERS = {
    "few tasks, all alike": (World(level=2, hidden=1), 100, 0.1),
    "50 tasks": (World(level=2), 50, 0.1),
    "a small safe share": (World(seen=2), 400, 0.1),
    "few tasks, weak signal": (World(level=1, seen=1), 60, 0.2),
    "four confidences": (World(level=2, answers=(0.7, 0.9, 0.95, 0.99)), 100, 0.1),
    "1, 5 or 20 samples": (World(level=2, sizes=(1, 5, 20)), 300, 0.1),
    "two samples a task": (World(level=2, sizes=(2,)), 100, 0.1),
    "one sample a task": (World(level=2, sizes=(1,)), 100, 0.1),
}


def mapie(confidence, outcome, risk):
    """Learn-then-Test on precision, as MAPIE does it by default: every sample is independent."""
    controller = BinaryClassificationController(
        lambda rows: np.column_stack([1 - rows, rows]), "precision", 1 - risk, 1 - DELTA
    )
    with warnings.catch_warnings(action="ignore"):
        return controller.calibrate(confidence, outcome.astype(int)).best_predict_param


def thresholds(world, tasks, risk, rng, with_mapie):
    confidence, outcome, task = study = world.draw(tasks, rng)
    first = np.unique(task, return_index=True)[1]
    pilot = world.draw(tasks, rng)
    ours = {
        "certify_threshold": stats.certify_threshold(*study, risk, DELTA),
        "certify with a pilot": stats.certify(*study, risk, DELTA, pilot=pilot).threshold,
    }
    if not with_mapie:
        return ours
    return ours | {
        "MAPIE": mapie(confidence, outcome, risk),
        "MAPIE, one sample a task": mapie(confidence[first], outcome[first], risk),
    }


if __name__ == "__main__":
    for name, (world, tasks, risk) in (SETTINGS | OTHERS).items():
        truth, rng = Truth(world, 200_000), np.random.default_rng(0)
        studies = STUDIES if name in SETTINGS else 400
        found = [thresholds(world, tasks, risk, rng, name in SETTINGS) for _ in range(studies)]
        print(f"{name}: {tasks} tasks, risk {risk}; {truth.best_coverage(risk):.1%} is possible")
        for method in found[0]:
            broken = np.mean([truth.risk(study[method]) > risk for study in found])
            accepted = np.mean([truth.coverage(study[method]) for study in found])
            print(
                f"  {method:26} promise broken {broken:6.1%}, accepts {accepted:6.1%}", flush=True
            )
