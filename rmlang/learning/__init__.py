"""The one training loop, and the algorithms as strategies over it."""
