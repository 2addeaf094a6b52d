"""`python -m rmlang`."""

from rmlang.cli.main import entry

entry()
