"""A trained model, its file, and tagging with it: the work of the paper's Subject Identifier."""
