"""Training level generators."""
