"""Run folders, and the SQLite file that holds each model's calls and blocks."""
