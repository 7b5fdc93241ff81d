"""How a task becomes a sample."""
