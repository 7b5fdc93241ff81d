"""Repository tasks, answered with a patch."""
