"""A syntax tree to the model."""
