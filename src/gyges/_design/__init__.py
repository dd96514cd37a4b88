"""The vocabulary of the pulse experiment, shared by what runs it and what analyses it."""
