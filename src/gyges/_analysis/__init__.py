"""From a run folder, or from anyone's table or logs, to a result."""
