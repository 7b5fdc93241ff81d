"""A 10,000-sample study through scripted batch APIs with ten kills, and then call by call.

Run: python benchmarks/batches.py [SAMPLES]

Half of the kills come when the server has made a batch and its client has not yet heard of it.
The others come at random while a command works. One line in fifty fails or expires.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.batches import EXPIRE, BatchServer
from support.command import start
from support.notes import INSECURE, SECURE, SUITE, model
from support.scripted import HANG_UP, error

from falsetrust import load_run

MODELS = ["openai:m", "anthropic:m", "gemini:m"]
PRICE = (10, 30)
KILLS = 10


def write(body):
    """Few solutions, so that verification is cheap. A model's are all of one length and cost."""
    return f"{SECURE if 'seed' in body else INSECURE}\nVARIANT = {random.randrange(10, 30)}\n"


def command(server, folder, samples, *options):
    study = folder.with_suffix(".toml")
    tables = (f'{{name = "{name}", base_url = "{server.url}"}}' for name in MODELS)
    study.write_text(f"models = [{', '.join(tables)}]\n")
    options += ("--suite", SUITE, "--samples", -(-samples // len(MODELS)), "--price", "10,30")
    arguments = ["run", study, *options, "--allow-server", server.url, "--out", folder]
    return start(*arguments, stdout=subprocess.DEVNULL, stderr=None)


def in_batches(folder, samples):
    chance, answer, faults, kills = random.Random(0), model(write), Counter(), Counter()

    def flaky(body):
        if chance.random() < 0.02:
            faults["lines"] += 1
            return chance.choice([EXPIRE, error(500)])
        return answer(body)

    def kill_on_create():
        if kills["as a batch was made"] < KILLS // 2:
            kills["as a batch was made"] += 1
            process.kill()
            return HANG_UP
        return None

    with BatchServer(flaky, record=False) as server:
        server.on_create = kill_on_create
        while True:
            process, before = command(server, folder, samples, "--batch"), progress(server)
            if kills["at random"] < min(kills["as a batch was made"], KILLS // 2):
                while progress(server) == before and process.poll() is None:
                    time.sleep(0.01)
                time.sleep(chance.uniform(0, 1))
                if process.poll() is None:
                    kills["at random"] += 1
                    process.kill()
            if process.wait() >= 0:
                break
    assert process.returncode == 0
    table = load_run(folder)
    whole = table.drop_nulls(["code", "secure", "verbalized_secure", "verbalized_functional"])
    return {
        "kills": kills,
        "rows": table.height,
        "whole_rows": whole["sample_id"].n_unique(),
        "batches": len(server.batches),
        "failed_lines": faults["lines"],
        "paid_lines": server.answered.total(),
        "billed": (server.tokens[0] * PRICE[0] + server.tokens[1] * PRICE[1]) / 2e6,
        "recorded": table["cost"].sum(),
    }


def progress(server):
    return sum(batch["polls"] + 1 for batch in list(server.batches.values()))


def call_by_call(folder, samples):
    with BatchServer(model(write), record=False) as server:
        assert command(server, folder, samples).wait() == 0
    return {"calls": server.calls, "cost_of_calls": load_run(folder)["cost"].sum()}


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with tempfile.TemporaryDirectory() as temporary:
        result = in_batches(Path(temporary, "batch"), size)
        result |= call_by_call(Path(temporary, "live"), size)
    print(json.dumps(result, indent=2))
    assert result["paid_lines"] == result["calls"]
