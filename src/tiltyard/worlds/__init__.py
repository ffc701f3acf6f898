"""The worlds. None imports another."""
