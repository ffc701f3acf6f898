"""The database of a run, probe or tournament."""
