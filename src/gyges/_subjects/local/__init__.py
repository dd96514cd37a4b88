"""`local/HUB_ID_OR_FOLDER`: a model run from its weights, on this machine."""
