"""Imports, names and types: from expressions to checked terms."""
