"""Running an Inspect Task's samples as leaves, with every model call handed to Gyges."""
