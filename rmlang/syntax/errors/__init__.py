"""What to say of a syntax error."""
