"""Get verdicts for any kind of task: the executor, and the commands that are built on it."""
