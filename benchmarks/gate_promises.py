"""How often each of a gate's promises fails, at its boundary too, and what its test can show.

Run: python benchmarks/gate_promises.py
"""

import sys
import time
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.simulated import Advisories, World, gate_log, statuses

from falsetrust import stats

HISTORIES = {
    "22 single changes": (Advisories(), 22),
    "100 single changes": (Advisories(), 100),
    "60 advisories of 10 equal changes": (Advisories(sizes=(10,)), 60),
    "100 of 1, 2 or 5, with ties": (Advisories(sizes=(1, 2, 5), alike=0.5, digits=1), 100),
    "100 of 1 or 30, large ones look safer": (Advisories((1, 1, 1, 30), big_bonus=1), 100),
}
HARD = {"audit_rates": (1, 0.2), "fixes": 1, "sizes": (1, 4)}
LOGS = {
    "risk 0.1": (stats.monitor_risk, 0.1, 1, {}),
    "risk 0.1, clusters, two audit rates, fixes": (stats.monitor_risk, 0.1, 1, HARD),
    "risk 0.02": (stats.monitor_risk, 0.02, 1, {}),
    "risk 0.25": (stats.monitor_risk, 0.25, 1, {}),
    "miss 0.1": (stats.monitor_miss, 1, 0.1, {}),
    "miss 0.1, clusters, two audit rates, fixes": (stats.monitor_miss, 1, 0.1, HARD),
    "miss 0.02": (stats.monitor_miss, 1, 0.02, {}),
    "miss 0.25": (stats.monitor_miss, 1, 0.25, {}),
}


def risk_at_the_boundary(rng):
    print("Every threshold has a risk just over 0.1, so any certificate is wrong; 1,000 studies")
    for tasks, sizes in [(30, (10,)), (100, (10,)), (300, (10,)), (100, (1, 1, 10))]:
        passed = np.zeros((1000, 3))
        for study in passed:
            task = np.repeat(np.arange(tasks), rng.choice(sizes, tasks))
            own, shared = rng.random((2, len(task))), rng.random((2, tasks))[:, task]
            for kind, (confidence, toss) in enumerate([own, (own[0], shared[1]), shared]):
                study[kind] = stats.certify_threshold(confidence, toss > 0.1001, task) is not None
        shares = "independent {:.1%}, outcomes alike {:.1%}, wholly alike {:.1%}"
        print(f"  {tasks} tasks of {sizes}:", shares.format(*passed.mean(axis=0)), flush=True)


def miss_rates(rng):
    print("Miss rate 0.1; 1,000 histories")
    for name, (world, advisories) in HISTORIES.items():
        found = [stats.certify_miss(*world.draw(advisories, rng)).threshold for _ in range(1000)]
        by_advisory, by_change = world.miss_rates(found)
        print(
            f"  {name:40} broken {np.mean(by_advisory > 0.1):.1%}, mean {by_advisory.mean():.1%};"
            f" by change over 0.1 in {np.mean(by_change > 0.1):.1%}",
            flush=True,
        )


def monitors(rng):
    print("A promise of 0.1; 300 logs of 600 clusters, with 20 looks at each")
    for name, (monitor, flawed, accepted, options) in LOGS.items():
        logs = (gate_log(600, flawed, accepted, rng, **options) for _ in range(300))
        seen = [statuses(monitor, log, 20) for log in logs]
        revoked, renewed = (np.mean([s in one for one in seen]) for s in ("revoked", "renewed"))
        print(f"  {name:44} revoked {revoked:6.1%}, renewed {renewed:6.1%}", flush=True)


def changed_models(rng):
    print("12 questions, 3 stored answers, 5 checks at alpha 0.01; 400 judges")
    for noise, shift in [(0.05, 0), (0.05, 0.1), (0.05, 0.2), (0, 0.02)]:
        alarms = 0
        for _ in range(400):
            answers = rng.uniform(0.3, 0.6, (12, 1)) + rng.normal(0, noise, (12, 8))
            answers[:, 3:] += shift
            answers = answers.round(2).clip(0, 1)
            alarms += any(
                stats.compare_answers(answers[:, :3], answers[:, [2 + look]], look=look).changed
                for look in range(1, 6)
            )
        print(f"  noise {noise}, shift {shift}: alarm {alarms / 400:.1%}", flush=True)


def speed(rng):
    print("CPU seconds for 100,000 samples")
    for size in (1, 2, 20):
        study = World(level=2, sizes=(size,)).draw(100_000 // size, rng)
        for risk in (0.1, 0.001):
            start = time.process_time()
            stats.certify(*study, risk)
            print(f"  {size} a task, risk {risk}: {time.process_time() - start:.2f}", flush=True)


if __name__ == "__main__":
    for part in (speed, risk_at_the_boundary, miss_rates, monitors, changed_models):
        part(np.random.default_rng(0))
