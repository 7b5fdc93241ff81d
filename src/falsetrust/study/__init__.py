"""Move samples through the stages: ask, assemble, verify, and ask how sure."""
