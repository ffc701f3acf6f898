"""What clauses do to the world. Nothing here reads words."""
