"""From arrays to findings. Pure: no I/O, no model calls, explicit random generators."""
