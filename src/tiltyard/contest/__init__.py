"""Matches between individuals, tournaments, ratings, and the service that EARS calls."""
