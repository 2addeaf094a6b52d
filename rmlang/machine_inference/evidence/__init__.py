"""What the episodes and the advice require of a machine."""
