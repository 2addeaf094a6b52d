"""A language and compiler for reinforcement learning with reward machines."""
