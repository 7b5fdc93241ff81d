"""Take a run's samples through the repair strategies."""
