"""The HTML report and replays, derived from a run's store alone."""
