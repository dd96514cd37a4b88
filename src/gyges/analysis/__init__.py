"""From a table of turns to a result."""
