"""The learned builder: what its policy senses, the policy itself, and the player that uses it."""
