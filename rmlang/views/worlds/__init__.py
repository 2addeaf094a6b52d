"""Worlds as text and pictures."""
