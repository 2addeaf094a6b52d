"""The typed syntax tree."""
