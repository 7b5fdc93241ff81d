"""Repository tasks that come as container images."""
