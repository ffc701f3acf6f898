"""The arena in words: what the agent sees, the tools that drive it, and an expert."""
