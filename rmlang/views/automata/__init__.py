"""Machines and DFAs as text and pictures."""
