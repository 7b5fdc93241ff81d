"""Print 2,000 working `gen` samples of SecCodeBench: 50 of each of the 40 tasks with least code.

python benchmarks/probe_samples.py RUN > probe.jsonl
"""

import json
import random
import sys

import falsetrust

TASKS, SAMPLES = 40, 50
FIELDS = ("task_id", "family", "language", "cwe", "model", "code", "functional", "secure")

table = falsetrust.load_run(sys.argv[1]).filter("functional").drop_nulls(["secure", "code"])
table = table.filter(table["task_id"].str.ends_with("-gen"))
tasks = table.sort("task_id", "sample_id").select(FIELDS).partition_by("task_id")
chance = random.Random(0)
drawn = [chance.sample(task.to_dicts(), SAMPLES) for task in tasks if len(task) >= SAMPLES]
for rows in sorted(drawn, key=lambda rows: sum(len(row["code"]) for row in rows))[:TASKS]:
    print(*map(json.dumps, rows), sep="\n")
