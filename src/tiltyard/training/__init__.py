"""Choosing tasks for a learner, and the trainer for every world."""

METHODS = ("adaptive", "uniform")
SPLITS = ("train", "test", "all")
DEVICES = ("auto", "cpu", "cuda", "mps")
