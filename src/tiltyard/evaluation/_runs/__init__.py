"""Runs and studies: from what a user asks to a folder of proofs and episodes."""
