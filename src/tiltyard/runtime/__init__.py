"""Processes, Dask, output folders, databases and progress."""
