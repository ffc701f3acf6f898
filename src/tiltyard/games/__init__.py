"""Rules for matches between teams."""
