"""VirtualHome's programs: scoring plans and building datasets."""
