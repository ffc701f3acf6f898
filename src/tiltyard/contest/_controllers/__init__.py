"""What steers a game's agents: trees, state machines, networks and scripts. It knows no game."""
