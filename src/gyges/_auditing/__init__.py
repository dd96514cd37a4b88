"""Joining the runner to the statistics, to take an audit from its arguments to its result."""
