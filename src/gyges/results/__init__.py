"""The records that Gyges writes to `result.json`."""
