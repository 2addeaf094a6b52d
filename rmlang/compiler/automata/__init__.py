"""`machine` and `dfa` blocks to rules."""
