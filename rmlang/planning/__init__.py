"""The one Bellman solver."""
