"""Find the patches in a reply, and apply them."""
