"""The `gyges` command. It parses arguments and prints; the work is in `_commands`."""

from gyges.cli.app import main

__all__ = ["main"]
