"""Function tasks, answered with one source file."""
