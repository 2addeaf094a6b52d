"""Gymnasium, in and out."""
