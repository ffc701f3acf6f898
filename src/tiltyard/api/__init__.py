"""The functions behind the commands that serve all worlds."""
