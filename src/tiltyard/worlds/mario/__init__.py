"""Side-scrolling levels in the tile model of Super Mario Bros."""
