"""Figures as plain shapes, and the two formats that they are written in."""
