"""A 36,000-sample study against a scripted server, with 10% of calls failing and 20 kills.

Run: PYTHONPATH=tests python benchmarks/ordeal.py
"""

import tempfile

from support.author import author
from support.ordeal import ordeal

from falsetrust.suites import load_suite

tasks = load_suite("builtin").tasks[:100]
options = [
    *(f"--model=openai:{name}" for name in "abc"),
    *(f"--tasks={task.id}" for task in tasks),
    *(f"--temperature={step / 5}" for step in range(6)),
    "--samples=20",
    "--concurrency=32",
]
with tempfile.TemporaryDirectory() as folder:
    print(ordeal(author(tasks, variants=5), options, folder, kills=20, calls=36_000))
