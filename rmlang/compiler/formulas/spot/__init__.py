"""Spot's `ltlf2dfa` program: finding it, talking to it, and reading its automata."""
