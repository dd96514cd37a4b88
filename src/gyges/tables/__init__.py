"""The tidy table of turns, with its readers and writers."""
