"""Runs inside the sandbox, on the task's Python and pytest. It imports nothing of falsetrust."""
