"""LTL and regular expressions to automata."""
