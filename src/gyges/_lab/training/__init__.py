"""Organisms with real weights: a chat model, and adapters that plant a known behaviour."""
