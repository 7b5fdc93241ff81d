"""A 36,000-sample study against a scripted server, with 10% of calls failing and 20 kills.

Run: python benchmarks/fault_injection.py
"""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.author import author
from support.fault_injection import fault_injection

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
    print(fault_injection(author(tasks, variants=5), options, folder, kills=20, calls=36_000))
