"""Side-scrolling levels of Super Mario Bros, under the game's physics or in a tile model."""
