"""Running a model from its weights: the parts behind `local/`."""
