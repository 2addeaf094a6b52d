"""An `environment` block to an MDP, or to a Gymnasium declaration."""
