"""Lets `python -m gyges` stand for the command."""

from gyges.cli import main

raise SystemExit(main())
