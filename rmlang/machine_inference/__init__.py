"""Recorded episodes to a reward machine. Knows no environment."""
