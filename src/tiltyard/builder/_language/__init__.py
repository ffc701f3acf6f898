"""From an instruction and a world to the world that is asked for."""
