"""The one training loop, compiled, and what feeds and records it."""
