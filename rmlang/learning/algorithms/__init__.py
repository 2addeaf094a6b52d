"""The algorithms, a file each, and their registry."""
