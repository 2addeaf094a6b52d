"""The model and results as text and pictures."""
