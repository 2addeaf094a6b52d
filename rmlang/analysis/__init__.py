"""The judge: optima, values, equivalence and checks."""
