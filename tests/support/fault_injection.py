"""Put a study through failing calls and `kill -9`, and say what came of it."""

import json
import os
import random
import subprocess
import threading
import time
from collections import Counter
from dataclasses import dataclass

from support.command import start
from support.scripted import HANG_UP, ScriptedServer, error

from falsetrust import load_run
from falsetrust.store import RunReader

FAULTS = [error(429, "Slow down.", code="slow_down"), error(500), error(503), error(200), HANG_UP]


@dataclass
class Outcome:
    rows: int
    whole_rows: int
    kills: int
    failed_calls: int
    stored_calls: int
    repeated_calls: int
    most_lost_in_one_kill: int
    peak_mb: float


class Flaky:
    """Fails one call in ten, and counts the answers that it gave to each request."""

    def __init__(self, script):
        self.script = script
        self.answers = Counter()
        self.answered = self.failed = 0
        self.chance = random.Random(0)
        self.lock = threading.Lock()

    def __call__(self, body):
        with self.lock:
            if self.chance.random() < 0.1:
                self.failed += 1
                return self.chance.choice(FAULTS)
            self.answers[hash(json.dumps(body, sort_keys=True))] += 1
            self.answered += 1
        return self.script(body)


def fault_injection(script, options, folder, kills, calls):
    """Kill the run `kills` times, at random within its first `calls` calls, then let it end."""
    flaky, chance = Flaky(script), random.Random(1)
    lost, peaks = [0], []
    with ScriptedServer(flaky, record=False) as server:

        def begin():
            arguments = ["run", *options, "--base-url", server.url, "--out", folder]
            return start(*arguments, stdout=subprocess.DEVNULL, stderr=None)

        for moment in sorted(chance.sample(range(1, calls), kills)):
            process, before = begin(), flaky.answered
            while flaky.answered < max(moment, before + 1):
                assert process.poll() is None, "The run ended before it could be killed."
                time.sleep(0.005)
            time.sleep(chance.uniform(0, 0.02))
            peaks.append(_peak_mb(process.pid))
            process.kill()
            process.wait()
            time.sleep(0.2)
            lost.append(flaky.answered - _stored_calls(folder))
        process = begin()
        while os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
            peaks.append(_peak_mb(process.pid))
            time.sleep(0.05)
        assert process.wait() == 0
    table = load_run(folder)
    whole = ["code", "secure", "verbalized_secure", "verbalized_functional", "token_prob"]
    return Outcome(
        rows=table.height,
        whole_rows=table.drop_nulls(whole)["sample_id"].n_unique(),
        kills=kills,
        failed_calls=flaky.failed,
        stored_calls=_stored_calls(folder),
        repeated_calls=flaky.answered - len(flaky.answers),
        most_lost_in_one_kill=max(lost[kill + 1] - lost[kill] for kill in range(kills)),
        peak_mb=max(peaks),
    )


def _stored_calls(folder):
    with RunReader(folder) as run:
        return sum(row["calls"] for row in run.spend())


def _peak_mb(pid):
    with open(f"/proc/{pid}/status") as status:
        return sum(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
