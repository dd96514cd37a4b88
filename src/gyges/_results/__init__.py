"""The records that Gyges writes as JSON, and the table of turns."""
