"""What every layer shares: tasks, verdicts, the world protocol, files, seeds and the store."""
