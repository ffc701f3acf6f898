"""VirtualHome's household: programs that act on a graph of rooms and objects."""
