"""Train a model from labelled stories, and retrain it from corrections."""
