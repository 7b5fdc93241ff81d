"""Repository tasks: from a reply to a diff, to a patched tree, to a verdict."""
