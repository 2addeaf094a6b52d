"""Run folders, traces files and other tools' task files."""
