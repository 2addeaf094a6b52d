"""Frozen values and their algebra. No I/O, no Numba."""
