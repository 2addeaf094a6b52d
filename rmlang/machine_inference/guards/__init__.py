"""Machines as ordered lists of guarded rules, and the one score that compares them."""
