"""What a model-based learner spends its steps on."""
