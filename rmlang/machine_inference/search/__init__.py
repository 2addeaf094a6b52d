"""Heuristics that find small tables which fit. They prove nothing."""
