"""The one training loop, the algorithms that drive it, and users' own."""
