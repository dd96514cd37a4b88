"""Detectability, power, cost and the best design."""
